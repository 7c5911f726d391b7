// What the farm knows of an algorithm. Each folder beside this file defines one, as `NAME::Definition()`.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/bytes.h"
#include "common/position.h"
#include "common/status.h"
#include "common/uint256.h"
#include "kernels/header.h"

namespace adit {

struct Algorithm;

// Makes the headers of one job. Workers call it themselves, so a GPU that runs out of nonces never waits for the
// network. Different variants must give different headers.
class JobTemplate {
 public:
  virtual ~JobTemplate() = default;

  virtual const Algorithm& algorithm() const = 0;
  virtual std::uint64_t variant_count() const = 0;
  virtual Header HeaderFor(std::uint64_t variant) const = 0;
  virtual Bytes Encode() const = 0;  // for Algorithm::decode_template

  Position size() const;
  Bytes InputAt(Position position) const;
};

// A solution that we did not compute ourselves. Every kernel must find these before it may mine.
struct KnownAnswer {
  std::string_view input;  // hex
  std::size_t nonce_offset = 0;
  std::string_view digest;  // hex, most significant byte first
};

struct Algorithm {
  std::string_view name;
  std::string_view alias;        // that other miners use
  std::size_t input_size = 0;    // bytes
  std::size_t digest_size = 32;  // bytes; a shorter digest fills the top of a Uint256, and so does its target
  std::size_t nonce_offset = 0;  // the usual one
  int nonce_bits = 32;           // 32 or 64
  std::endian nonce_order = std::endian::little;
  bool equal_wins = false;  // whether a digest equal to the target meets it

  // The reference: plain, and the judge of every kernel. The input has `input_size` bytes.
  Uint256 (*hash)(ByteView input) = nullptr;
  // Null while no pool protocol brings jobs for this algorithm.
  StatusOr<std::shared_ptr<const JobTemplate>> (*decode_template)(ByteView encoded) = nullptr;
  std::vector<KnownAnswer> known_answers;

  std::uint64_t last_nonce() const { return ~std::uint64_t{0} >> (64 - nonce_bits); }
  std::uint64_t NonceIn(const Header& header) const;
  Bytes WithNonce(const Header& header, std::uint64_t nonce) const;
  Uint256 Hash(const Header& header, std::uint64_t nonce) const { return hash(WithNonce(header, nonce)); }
  bool Meets(const Uint256& digest, const Uint256& target) const {
    return equal_wins ? digest <= target : digest < target;
  }
};

std::span<const Algorithm* const> AllAlgorithms();

// By name, in either case.
StatusOr<const Algorithm*> FindAlgorithm(std::string_view name);

}  // namespace adit
