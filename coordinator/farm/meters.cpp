#include "coordinator/farm/meters.h"

#include <utility>

namespace adit {

void Ledger::Enter(DeviceState state, Instant now) {
  totals_ = TotalsAt(now);
  state_ = state;
  since_ = now;
}

Ledger::Totals Ledger::TotalsAt(Instant now) const {
  Totals totals = totals_;
  totals[static_cast<std::size_t>(state_)] += now - since_;
  return totals;
}

void HashMeter::Read(std::uint64_t hashes, std::uint64_t microseconds) {
  const std::optional<Reading> before = std::exchange(last_, Reading{hashes, microseconds});
  if (!before || microseconds < before->microseconds) return;
  const auto work = static_cast<double>(hashes - before->hashes);  // right even once the total has wrapped
  const Seconds time = static_cast<double>(microseconds - before->microseconds) * 1us;
  // A short gap belongs in the rate. A real stop shows in the ledger, and the rate starts afresh after it.
  if (work == 0 && (time > 500ms || claimed_per_second() == 0)) return claimed_rate_.Reset();
  claimed_ += work;
  claimed_rate_.Add(work, time);
  proven_rate_.Add(proven_ - std::exchange(proven_at_last_, proven_), time);
}

void HashMeter::Prove(double hashes) { proven_ += hashes; }

void DelayHistogram::Add(Seconds delay) {
  for (std::size_t i = 0; i < kBounds.size(); ++i) at_most[i] += delay.count() <= kBounds[i] ? 1 : 0;
  ++count;
  sum += delay;
}

}  // namespace adit
