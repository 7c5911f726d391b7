#include "coordinator/farm/lease_book.h"

#include <algorithm>

namespace adit {

void LeaseBook::Add(Lease lease) {
  if (entries_.size() == kMaxLeases) entries_.erase(entries_.begin());
  const Position start = lease.range.start;
  entries_.push_back({std::move(lease), start});
}

void LeaseBook::CloseBefore(std::uint64_t id) {
  std::erase_if(entries_, [id](const Entry& entry) { return entry.lease.id < id; });
}

std::size_t LeaseBook::held() const { return std::ranges::count_if(entries_, &Entry::held); }

void LeaseBook::DropHeld() {
  for (Entry& entry : entries_) entry.held = false;
}

std::variant<const Lease*, Outcome> LeaseBook::Claim(std::uint64_t lease_id, Position position) {
  const auto entry = std::ranges::find(entries_, lease_id, [](const Entry& each) { return each.lease.id; });
  if (entry == entries_.end()) return Outcome::kStale;
  if (!entry->lease.range.Contains(position)) return Outcome::kInvalid;
  if (position < entry->unclaimed) return Outcome::kDuplicate;
  entry->unclaimed = position + 1;
  return &entry->lease;
}

}  // namespace adit
