#include "tests/kernels/vectors.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "kernels/etchash/reference.h"
#include "kernels/kawpow/reference.h"
#include "kernels/stage.h"
#include "tests/support/expect.h"

namespace adit {
namespace {

constexpr dataset::Chain kWithoutPeriods{.epoch_length = 30, .parents = 32, .recent_height = 40, .shrink_bits = 15};
constexpr dataset::Chain kWithPeriods{
    .epoch_length = 30, .period_length = 3, .parents = 32, .recent_height = 40, .shrink_bits = 15};

template <const dataset::Chain& kChain, auto Hash>
const Algorithm& Small() {
  static const std::string input = ToHex(dataset::Input{{9, 1, 8}, 1'000'003, 0}.ToBytes());
  static const std::string digest = Hash(kChain, {{9, 1, 8}, 1'000'003, 0}).digest.ToHex();
  static const Algorithm algorithm =
      dataset::Define<Small<kChain, Hash>, kChain, Hash>({.name = kChain.period_length > 0 ? "kawpow" : "etchash",
                                                          .known_answers = {{input, dataset::kNonceOffset, digest}},
                                                          .hash_seconds = 2e-3});
  return algorithm;
}

}  // namespace

const Algorithm& Shrunken(const Algorithm& algorithm) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): all are static
  if (algorithm.chain == nullptr) return algorithm;
  return algorithm.chain->period_length > 0 ? Small<kWithPeriods, kawpow::Hash>()
                                            : Small<kWithoutPeriods, etchash::Hash>();
}

bool IsQuick(const Algorithm& algorithm, const Vector& vector) {
  return algorithm.chain == nullptr || Stage(algorithm, vector.header).epoch().number < 5;
}

std::vector<Vector> VectorsOf(const Algorithm& algorithm) {
  const std::string_view family = algorithm.kernels_of.empty() ? algorithm.name : algorithm.kernels_of;
  const auto file = nlohmann::json::parse(std::ifstream(fmt::format("tests/vectors/{}.json", family)));
  std::vector<Vector> vectors;
  for (const nlohmann::json& entry : file.at("vectors")) {
    const auto hex = [&](const char* key) { return Must(FromHex(entry.at(key).get<std::string>())); };
    Vector vector{.name = entry.at("name"),
                  .header = {hex("input"), entry.contains("king_address") ? 72 : algorithm.nonce_offset},
                  .digest = Uint256::FromBigEndian(hex(entry.contains("digest") ? "digest" : "hash"))};
    if (algorithm.chain != nullptr) {
      const dataset::Height height = entry.at("height");
      const bool before_all_forks = height < 2'520'000;
      if (entry.value("algorithm", std::string(family)) != algorithm.name && !before_all_forks) continue;
      vector.header.bytes.resize(algorithm.input_size);
      vector.header = Stage(algorithm, height).Place(vector.header);
      vector.mix = hex("mix");
    }
    if (entry.contains("target")) vector.target = Uint256::FromBigEndian(hex("target"));
    if (entry.contains("meets_target")) vector.meets_target = entry.at("meets_target").get<bool>();
    vectors.push_back(vector);
  }
  return vectors;
}

Bytes RandomBytes(std::size_t size, std::mt19937_64& random) {
  Bytes bytes(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  return bytes;
}

}  // namespace adit
