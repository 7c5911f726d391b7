#pragma once

#include <cstddef>
#include <cstdint>

namespace adit {

// The yardstick for Primitives::SortByKey: CUB's own sort of pairs, given the keys apart (with as much room after
// them) and scratch memory ready. Records have 4, 8 or 16 words.
bool SortWithCub(std::uint32_t* keys, void* from, void* to, int count, std::size_t width, void* scratch,
                 std::size_t scratch_bytes);

}  // namespace adit
