// What Boost.Compute cannot do for us: its bound search gives wrong answers on large ranges, and its count compiles a
// new program for each value.

// `first` and `count` are in quads.
kernel void count_unequal(global const uint4* quads, ulong first, ulong count, uint4 quad, global uint* unequal) {
  uint found = 0;
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) found += any(quads[first + i] != quad);
  if (found > 0) atomic_add(unequal, found);
}

// How many of the keys are below `limit`.
uint count_below(global const uint* keys, ulong stride, uint count, ulong limit) {
  uint low = 0;
  for (uint high = count; low < high;) {
    const uint middle = low + (high - low) / 2;
    if (keys[middle * stride] < limit) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Offsets and strides are in words.
kernel void find_bounds(global const uint* sorted, ulong sorted_offset, global const uint* sought, ulong sought_offset,
                        global uint* lower, ulong lower_offset, global uint* upper, ulong upper_offset,
                        global uint* count, ulong count_offset, ulong sorted_stride, ulong sought_stride,
                        uint sorted_count) {
  const size_t i = get_global_id(0);
  const ulong key = sought[sought_offset + i * sought_stride];
  const uint first = count_below(sorted + sorted_offset, sorted_stride, sorted_count, key);
  const uint end = count_below(sorted + sorted_offset, sorted_stride, sorted_count, key + 1);
  lower[lower_offset + i] = first;
  upper[upper_offset + i] = end;
  count[count_offset + i] = end - first;
}
