#pragma once

#include <string>
#include <vector>

#include "coordinator/upstream/link.h"

namespace adit {

// The further connections to a pool whose prefix leaves the farm too little room. Each is a session like any other,
// with its own prefix, jobs and shares; they only wait for their turn.
class Spares {
 public:
  static constexpr Seconds kForesight = 10s;     // with less room than this, one should stand ready
  static constexpr Seconds kLastMoment = 150ms;  // and with less than this it takes over: a tick and a half
  static constexpr Seconds kKeptIdle = 2min;     // well before a pool would drop it for want of shares

  std::size_t size() const { return spares_.size(); }
  bool Holds(const Link& link) const;
  bool LacksOne(Instant now) const;  // each has been used up, and the pool has refused none lately

  void Add(Link& link, Instant now) { spares_.push_back({&link, now}); }
  // Puts one that has room in the place of `current`, which counts as used up until its next job. False if none has.
  bool Trade(Link*& current, Instant now);
  void OnFailure(const Link& link, Instant now);

  std::vector<Link*> TakeIdle(Instant now);
  std::vector<Link*> TakeAll() { return TakeIdle(Instant::max()); }

 private:
  struct Spare {
    bool is_used_up() const { return link->job() && link->job()->space == used_up; }

    Link* link;
    Instant idle_since;
    std::string used_up;  // a space
  };

  std::vector<Spare> spares_;
  Backoff backoff_{1s, 1min};
  Instant next_try_at_;
};

}  // namespace adit
