// What the farm measures.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/clock.h"
#include "common/rate.h"

namespace adit {

enum class DeviceState : std::uint8_t {
  kHashing,
  kStale,      // hashing a job that is void
  kPreparing,  // loading, testing and timing kernels
  kNoJob,
  kNoSpace,  // the job's positions are used up
  kFaulted,
  kSilent,  // its worker is connected, but says nothing of it
  kOffline,
};
inline constexpr std::array<std::string_view, 8> kDeviceStateNames = {"hashing",  "stale",   "preparing", "no_job",
                                                                      "no_space", "faulted", "silent",    "offline"};

inline bool IsHashing(DeviceState state) { return state == DeviceState::kHashing || state == DeviceState::kStale; }
inline bool CanHash(DeviceState state) {
  return IsHashing(state) || state == DeviceState::kNoJob || state == DeviceState::kNoSpace;
}

// Puts each second of a device's life in exactly one state.
class Ledger {
 public:
  using Totals = std::array<Seconds, kDeviceStateNames.size()>;

  explicit Ledger(Instant now) : since_(now) {}

  void Enter(DeviceState state, Instant now);
  DeviceState state() const { return state_; }
  Totals TotalsAt(Instant now) const;

 private:
  DeviceState state_ = DeviceState::kPreparing;
  Instant since_;
  Totals totals_{};
};

// The work that a device claims, beside the work that its checked hits prove.
class HashMeter {
 public:
  // Takes the device's running totals. The first reading only sets the baseline.
  void Read(std::uint64_t hashes, std::uint64_t microseconds);
  void Prove(double hashes);

  double claimed() const { return claimed_; }
  double proven() const { return proven_; }
  double claimed_per_second() const { return claimed_rate_.PerSecond(); }
  double proven_per_second() const { return proven_rate_.PerSecond(); }

 private:
  struct Reading {
    std::uint64_t hashes = 0;
    std::uint64_t microseconds = 0;
  };

  std::optional<Reading> last_;
  double claimed_ = 0;
  double proven_ = 0;
  double proven_at_last_ = 0;
  RateMeter claimed_rate_{10s};
  RateMeter proven_rate_{10min};
};

struct DelayHistogram {
  static constexpr std::array kBounds = {0.0005, 0.001, 0.002, 0.003, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0};

  void Add(Seconds delay);

  std::array<std::uint64_t, kBounds.size()> at_most{};
  std::uint64_t count = 0;
  Seconds sum{};
};

}  // namespace adit
