#include "benchmarks/cub_sort.h"

#include <cub/device/device_radix_sort.cuh>

namespace adit {
namespace {

template <int Width>
struct alignas(16) Record {
  std::uint32_t words[Width];
};

template <int Width>
void SortDirectly(std::uint32_t* keys, void* from, void* to, int count, void* scratch, std::size_t scratch_bytes) {
  cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, keys + count, static_cast<Record<Width>*>(from),
                                  static_cast<Record<Width>*>(to), count);
}

}  // namespace

bool SortWithCub(std::uint32_t* keys, void* from, void* to, int count, std::size_t width, void* scratch,
                 std::size_t scratch_bytes) {
  (width == 4   ? SortDirectly<4>
   : width == 8 ? SortDirectly<8>
                : SortDirectly<16>)(keys, from, to, count, scratch, scratch_bytes);
  return cudaDeviceSynchronize() == cudaSuccess;
}

}  // namespace adit
