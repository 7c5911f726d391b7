#include "kernels/primitives/thrust.h"

#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/transform.h>

#include <cub/device/device_radix_sort.cuh>
#include <stdexcept>

namespace adit::primitives::on_card {
namespace {

const thrust::counting_iterator<std::uint32_t> kIndices(0);

struct KeyAt {
  Keys keys;
  __host__ __device__ Word operator()(std::uint32_t index) const { return keys.first[index * keys.stride]; }
};

struct Equals {
  uint4 quad;
  __device__ bool operator()(uint4 x) const { return x.x == quad.x && x.y == quad.y && x.z == quad.z && x.w == quad.w; }
};

struct Label {
  KeyAt key_at;
  Word* keys;
  std::uint32_t* order;
  __device__ void operator()(std::uint32_t index) const {
    keys[index] = key_at(index);
    order[index] = index;
  }
};

// A record moves as 2^log_pieces pieces, so that neighbouring threads read neighbouring bytes.
struct SourceOfPiece {
  const std::uint32_t* order;
  int log_pieces;
  __host__ __device__ std::size_t operator()(std::size_t piece) const {
    return std::size_t{order[piece >> log_pieces]} << log_pieces | (piece & ((1U << log_pieces) - 1));
  }
};

template <class Piece>
void Gather(Keys records, const std::uint32_t* order, Word* to) {
  const int log_pieces = __builtin_ctzl(records.stride * sizeof(Word) / sizeof(Piece));
  const auto sources =
      thrust::make_transform_iterator(thrust::counting_iterator<std::size_t>(0), SourceOfPiece{order, log_pieces});
  thrust::gather(thrust::device, sources, sources + static_cast<std::ptrdiff_t>(records.count << log_pieces),
                 reinterpret_cast<const Piece*>(records.first), reinterpret_cast<Piece*>(to));
}

void Require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace

void Fill(Word* words, std::size_t size, const std::array<Word, 4>& quad) {
  thrust::fill_n(thrust::device, reinterpret_cast<uint4*>(words), size / 4, uint4{quad[0], quad[1], quad[2], quad[3]});
}

std::size_t CountEqual(const Word* words, std::size_t size, const std::array<Word, 4>& quad) {
  const auto* quads = reinterpret_cast<const uint4*>(words);
  return thrust::count_if(thrust::device, quads, quads + size / 4, Equals{{quad[0], quad[1], quad[2], quad[3]}});
}

void SortByKey(Keys records, Word* to, const std::function<Word*(std::size_t size)>& scratch) {
  const int count = static_cast<int>(records.count);
  const std::size_t room = (records.count + 63) / 64 * 64;  // keeps each array aligned
  cub::DoubleBuffer<Word> keys;
  cub::DoubleBuffer<std::uint32_t> order;
  std::size_t bytes = 0;
  Require(cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, order, count));
  Word* const memory = scratch(4 * room + bytes / sizeof(Word) + 1);
  keys = {memory, memory + room};
  order = {memory + 2 * room, memory + 3 * room};

  thrust::for_each_n(thrust::cuda::par_nosync, kIndices, count, Label{{records}, keys.Current(), order.Current()});
  Require(cub::DeviceRadixSort::SortPairs(memory + 4 * room, bytes, keys, order, count));
  (records.stride == 2 ? Gather<uint2> : Gather<uint4>)(records, order.Current(), to);
}

void FindBounds(Keys sorted, Keys sought, Word* lower, Word* upper, Word* count) {
  const auto keys = thrust::make_transform_iterator(kIndices, KeyAt{sorted});
  const auto keys_end = keys + static_cast<std::ptrdiff_t>(sorted.count);
  const auto values = thrust::make_transform_iterator(kIndices, KeyAt{sought});
  const auto values_end = values + static_cast<std::ptrdiff_t>(sought.count);
  thrust::lower_bound(thrust::device, keys, keys_end, values, values_end, lower);
  thrust::upper_bound(thrust::device, keys, keys_end, values, values_end, upper);
  thrust::transform(thrust::device, upper, upper + sought.count, lower, count, std::minus<>());
}

}  // namespace adit::primitives::on_card
