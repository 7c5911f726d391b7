#include "coordinator/farm/allocator.h"

#include <algorithm>

namespace adit {

void Allocator::Enter(const std::string& space, PositionRange range) {
  const auto known = std::ranges::find(cursors_, space, &Cursor::space);
  if (known == cursors_.end()) {
    cursors_.push_front({space});
  } else {
    cursors_.splice(cursors_.begin(), cursors_, known);
  }
  if (cursors_.size() > kMaxSpaces) cursors_.pop_back();
  cursors_.front().next = std::max(cursors_.front().next, range.start);
  end_ = range.end;
}

PositionRange Allocator::Take(const Wish& wish) {
  if (remaining() == 0) return {};
  const Position start = cursors_.front().next;
  const Position small_part = remaining() / 16 / std::max<std::size_t>(wish.devices, 1);
  const Position wanted = std::max({std::min(small_part, wish.most), wish.least, Position(1)});
  cursors_.front().next += std::min(wanted, remaining());
  return {start, cursors_.front().next};
}

}  // namespace adit
