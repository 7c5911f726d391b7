#include "coordinator/upstream/spares.h"

#include <algorithm>
#include <utility>

namespace adit {

bool Spares::Holds(const Link& link) const { return std::ranges::count(spares_, &link, &Spare::link) > 0; }

bool Spares::LacksOne(Instant now) const {
  return now >= next_try_at_ && std::ranges::all_of(spares_, &Spare::is_used_up);
}

// A pool that gives every connection the same prefix gets one spare, which is never used.
bool Spares::Trade(Link*& current, Instant now) {
  const std::string space = current->job()->space;
  const auto next = std::ranges::find_if(spares_, [&](const Spare& spare) {
    return spare.link->job() && !spare.is_used_up() && spare.link->job()->space != space;
  });
  if (next == spares_.end()) return false;
  *next = {std::exchange(current, next->link), now, space};
  return true;
}

void Spares::OnFailure(const Link& link, Instant now) {
  std::erase_if(spares_, [&](const Spare& spare) { return spare.link == &link; });
  if (link.asks_for_another_try()) return;
  if (now - next_try_at_ > kKeptIdle) backoff_.Reset();
  next_try_at_ = now + backoff_.Next();
}

std::vector<Link*> Spares::TakeIdle(Instant now) {
  std::vector<Link*> idle;
  std::erase_if(spares_, [&](const Spare& spare) {
    const bool is_idle = now > spare.idle_since + kKeptIdle;
    if (is_idle) idle.push_back(spare.link);
    return is_idle;
  });
  return idle;
}

}  // namespace adit
