// clang-format off
#include "kernels/runtime/opencl/api.h"  // first, since it sets the version of OpenCL
// clang-format on

#include <boost/compute/algorithm/fill.hpp>
#include <boost/compute/algorithm/gather.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/functional/get.hpp>

#include "kernels/primitives/backends.h"
#include "kernels/runtime/opencl/card.h"

namespace adit::primitives {
namespace {

namespace compute = boost::compute;

constexpr const char* kOwnKernels =
#include "kernels/primitives/opencl.cl.inc"
    ;

class OpenCl final : public Primitives::Backend {
 public:
  explicit OpenCl(const opencl::Card& card)
      : context_(card.context()),
        queue_(context_, context_.get_device()),
        program_(compute::program::build_with_source(kOwnKernels, context_)) {}

  // OpenCL cannot tell what is free.
  std::size_t SpareWords() override {
    const compute::device device = context_.get_device();
    return (device.type() & CL_DEVICE_TYPE_GPU) != 0 ? device.global_memory_size() / kWordBytes / 8 * 7
                                                     : kSpareHostWords;
  }

  // Drivers allocate at the first use, and only then say that they cannot. The first word is left at 0.
  std::shared_ptr<void> Allocate(std::size_t size) override {
    const auto buffer = std::make_shared<compute::buffer>(context_, size * kWordBytes);
    const std::uint32_t zero = 0;
    queue_.enqueue_write_buffer(*buffer, 0, sizeof zero, &zero);
    return {buffer, buffer->get()};
  }

  void Write(const DeviceWords& to, const std::uint32_t* from) override {
    queue_.enqueue_write_buffer(BufferOf(to), to.offset * kWordBytes, to.size * kWordBytes, from);
    queue_.finish();
  }
  void Read(const DeviceWords& from, std::uint32_t* to) override {
    queue_.enqueue_read_buffer(BufferOf(from), from.offset * kWordBytes, from.size * kWordBytes, to);
  }

  void Fill(const DeviceWords& words, const Primitives::Quad& quad) override {
    const Range<compute::uint4_> quads(words);
    compute::fill(quads.begin, quads.end, compute::uint4_(quad[0], quad[1], quad[2], quad[3]), queue_);
    queue_.finish();
  }
  std::size_t CountEqual(const DeviceWords& words, const Primitives::Quad& quad) override {
    constexpr std::size_t kQuadsPerItem = 64;
    const std::size_t quads = words.size / 4;
    const DeviceWords unequal{Allocate(1), 0, 1};
    count_unequal_.set_args(BufferOf(words), cl_ulong{words.offset / 4}, cl_ulong{quads},
                            compute::uint4_(quad[0], quad[1], quad[2], quad[3]), BufferOf(unequal));
    queue_.enqueue_1d_range_kernel(count_unequal_, 0, (quads - 1) / kQuadsPerItem + 1, 0);
    std::uint32_t count = 0;
    Read(unequal, &count);
    return quads - count;
  }

  void SortByKey(const Records& from, const DeviceWords& to) override {
    if (from.width == 2) Sort<compute::uint2_>(from, to);
    if (from.width == 4) Sort<compute::uint4_>(from, to);
    if (from.width == 8) Sort<compute::uint8_>(from, to);
    if (from.width == 16) Sort<compute::uint16_>(from, to);
  }

  void FindBounds(const Records& sorted, const Records& sought, const Bounds& bounds) override {
    std::size_t argument = 0;
    for (const DeviceWords& words : {sorted.words, sought.words, bounds.lower, bounds.upper, bounds.count}) {
      find_bounds_.set_arg(argument++, BufferOf(words));
      find_bounds_.set_arg(argument++, cl_ulong{words.offset});
    }
    find_bounds_.set_arg(argument++, cl_ulong{sorted.width});
    find_bounds_.set_arg(argument++, cl_ulong{sought.width});
    find_bounds_.set_arg(argument, static_cast<cl_uint>(sorted.count()));
    queue_.enqueue_1d_range_kernel(find_bounds_, 0, sought.count(), 0);
    queue_.finish();
  }

 private:
  static constexpr std::size_t kWordBytes = sizeof(std::uint32_t);

  static compute::buffer BufferOf(const DeviceWords& words) {
    return compute::buffer(static_cast<cl_mem>(words.memory.get()));
  }

  template <class Element>
  struct Range {
    explicit Range(const DeviceWords& words)
        : begin(BufferOf(words), words.offset * kWordBytes / sizeof(Element)),
          end(BufferOf(words), (words.offset + words.size) * kWordBytes / sizeof(Element)) {}

    compute::buffer_iterator<Element> begin;
    compute::buffer_iterator<Element> end;
  };

  template <class Record>
  void Sort(const Records& from, const DeviceWords& to) {
    const Range<Record> records(from.words);
    compute::vector<cl_uint> keys(from.count(), context_);
    compute::vector<cl_uint> order(from.count(), context_);
    compute::transform(records.begin, records.end, keys.begin(), compute::get<0>(), queue_);
    compute::iota(order.begin(), order.end(), 0U, queue_);
    compute::stable_sort_by_key(keys.begin(), keys.end(), order.begin(), queue_);
    compute::gather(order.begin(), order.end(), records.begin, Range<Record>(to).begin, queue_);
    queue_.finish();
  }

  const compute::context context_;
  compute::command_queue queue_;
  const compute::program program_;
  compute::kernel count_unequal_ = program_.create_kernel("count_unequal");
  compute::kernel find_bounds_ = program_.create_kernel("find_bounds");
};

}  // namespace

StatusOr<std::unique_ptr<Primitives::Backend>> OnOpenCl(const Device& device) try {
  ADIT_ASSIGN(const opencl::Card card, opencl::OpenCard(device));
  return std::make_unique<OpenCl>(card);
} catch (const compute::opencl_error& error) {
  return Failure("{}", error.what());
}

}  // namespace adit::primitives
