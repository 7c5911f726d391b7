// A toy algorithm, and an engine that runs whatever kernel a test gives it, honest or not.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include "kernels/algorithm.h"
#include "kernels/runtime/engine.h"
#include "tests/support/expect.h"

namespace adit {

using Nonces = std::vector<std::uint64_t>;
using FakeKernel = std::function<Nonces(const Header& header, NonceRange range, std::uint64_t filter)>;

inline std::uint64_t ToyHash(std::uint64_t input) {
  for (int i = 0; i < 3; ++i) input = (input ^ input >> 31) * 0x9e3779b97f4a7c15;
  return input;
}

// Its input is 8 bytes, big-endian, of which the last 4 are the nonce.
inline const Algorithm& Toy() {
  constexpr auto kHash = [](ByteView input) {
    return Uint256(ToyHash(Load<std::uint64_t>(std::endian::big, input, 0))) << 192;
  };
  constexpr std::string_view kInput = "0123456789abcdef";
  static const std::string digest = kHash(Must(FromHex(kInput))).ToHex();
  static const Algorithm toy{.name = "toy",
                             .input_size = 8,
                             .nonce_offset = 4,
                             .nonce_order = std::endian::big,
                             .hash = kHash,
                             .known_answers = {{kInput, 4, digest}}};
  return toy;
}

inline Nonces ToyKernel(const Header& header, NonceRange range, std::uint64_t filter) {
  const std::uint64_t prefix = std::uint64_t{Load<std::uint32_t>(std::endian::big, header.bytes, 0)} << 32;
  Nonces hits;
  for (std::uint64_t nonce = range.start; range.Contains(nonce); ++nonce) {
    if (ToyHash(prefix | nonce) <= filter) hits.push_back(nonce);
  }
  return hits;
}

// It also checks that its caller keeps the rules of Engine.
class FakeEngine final : public Engine {
 public:
  static constexpr Seconds kLaunchTime = 5ms;

  explicit FakeEngine(FakeKernel kernel) : kernel_(std::move(kernel)) {}

  Status Launch(const Header& header, NonceRange range, std::uint64_t filter) override {
    EXPECT_LT(queue_.size(), kLaunchesInFlight);
    EXPECT_TRUE(range.count >= 1 && range.count <= kMaxLaunchSize) << range.count;
    queue_.push_back({header, range, filter});
    return OkStatus();
  }

  StatusOr<LaunchResult> Collect() override {
    if (queue_.empty()) return Failure("nothing was launched");
    const auto [header, range, filter] = queue_.front();
    queue_.pop_front();
    const Nonces hits = kernel_(header, range, filter);
    LaunchResult result{range.count, {hits.rbegin(), hits.rend()}, hits.size() > kMaxHitsPerLaunch};
    if (result.overflowed) result.nonces.resize(kMaxHitsPerLaunch);
    return result;
  }

  // Each launch ends halfway.
  void Cancel() override {
    for (Queued& launch : queue_) launch.range.count /= 2;
  }

  StatusOr<std::uint64_t> Harvest(const Header& /*header*/, NonceRange /*range*/, std::uint64_t /*filter*/,
                                  const DeviceWords& /*list*/) override {
    return Failure("this engine has no memory");
  }

  Seconds ideal_launch_time() const override { return kLaunchTime; }

 private:
  struct Queued {
    Header header;
    NonceRange range;
    std::uint64_t filter = 0;
  };

  FakeKernel kernel_;
  std::deque<Queued> queue_;
};

}  // namespace adit
