#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <string>

#include "common/position.h"

namespace adit {

// Hands out the positions of each space once, from the bottom up. Nothing is ever given back: a range that a lost
// worker held may have been searched.
class Allocator {
 public:
  static constexpr std::size_t kMaxSpaces = 4096;  // past this, the one longest unused is forgotten

  struct Wish {
    Position least;
    Position most;
    std::size_t devices = 1;  // that share the space
  };

  // Goes on where this space was left, but no lower than the range starts.
  void Enter(const std::string& space, PositionRange range);

  // Empty once the space is used up. Between the wish's bounds, a range is a small part of what remains, since a new
  // job wastes the ranges that are open.
  PositionRange Take(const Wish& wish);
  Position remaining() const { return cursors_.empty() ? 0 : end_ - std::min(cursors_.front().next, end_); }

 private:
  struct Cursor {
    std::string space;
    Position next = 0;
  };

  std::list<Cursor> cursors_;  // the current one first
  Position end_ = 0;
};

}  // namespace adit
