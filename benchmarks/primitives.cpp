// The CUDA primitives on the first card: fill against a plain copy, and sort against CUB called directly.
#include "kernels/primitives/primitives.h"

#include <algorithm>
#include <random>

#include "benchmarks/cub_sort.h"
#include "kernels/runtime/cuda/engine.h"
#include "kernels/runtime/inventory.h"

namespace adit {
namespace {

// The median of nine, by the host's clock.
StatusOr<Seconds> Time(const std::function<Status()>& work) {
  std::array<Seconds, 9> times{};
  for (Seconds& time : times) {
    const Instant start = Now();
    ADIT_TRY(work());
    time = Now() - start;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Status TimeFill(const Primitives& primitives) {
  constexpr std::size_t kWords = 1 << 28;
  constexpr double kGigabytes = kWords * 4 / 1e9;
  ADIT_ASSIGN(const DeviceWords from, primitives.Allocate(kWords));
  ADIT_ASSIGN(const DeviceWords to, primitives.Allocate(kWords));
  ADIT_ASSIGN(const Seconds copy, Time([&] {
                ADIT_CUDA(cudaMemcpy(to.memory.get(), from.memory.get(), kWords * 4, cudaMemcpyDeviceToDevice));
                return cuda::Check(cudaDeviceSynchronize(), "copying");
              }));
  fmt::print("copy: {:.0f} GB/s, read and written together\n", 2 * kGigabytes / copy.count());
  for (const std::size_t width : {1, 2, 4}) {
    const std::vector<std::uint32_t> element(width, 7);
    ADIT_ASSIGN(const Seconds fill, Time([&] { return primitives.Fill(to.Part(width, kWords - 4), element); }));
    fmt::print("fill of {}: {:.0f} GB/s, {:.0f}% of that\n", width, kGigabytes / fill.count(), 50 * copy / fill);
  }
  return OkStatus();
}

Status TimeSort(const Primitives& primitives, std::size_t width) {
  constexpr std::size_t kCount = 10'000'000;
  std::vector<std::uint32_t> keys(kCount);
  std::ranges::generate(keys, std::mt19937(1));
  std::vector<std::uint32_t> records(kCount * width);
  for (std::size_t i = 0; i < kCount; ++i) records[i * width] = keys[i];
  std::array<DeviceWords, 4> memory;
  for (DeviceWords& each : memory) {
    ADIT_ASSIGN(each, primitives.Allocate(2 * records.size()));
  }
  const DeviceWords from = memory[0].Part(0, records.size());
  const DeviceWords to = memory[1].Part(0, records.size());
  ADIT_TRY(primitives.Write(from, records));
  ADIT_TRY(primitives.Write(memory[2].Part(0, kCount), keys));

  ADIT_ASSIGN(const Seconds direct, Time([&] {
                const bool ran =
                    SortWithCub(static_cast<std::uint32_t*>(memory[2].memory.get()), from.memory.get(), to.memory.get(),
                                kCount, width, memory[3].memory.get(), memory[3].size * 4);
                return ran ? OkStatus() : Failure("CUB has failed");
              }));
  ADIT_ASSIGN(const std::vector<std::uint32_t> expected, primitives.Read(to));
  ADIT_TRY(primitives.Fill(to, std::array{0U}));
  ADIT_ASSIGN(const Seconds ours, Time([&] { return primitives.SortByKey({from, width}, to); }));
  if (primitives.Read(to).value_or(std::vector<std::uint32_t>()) != expected) return Failure("the sorts disagree");
  fmt::print("sort of 10 million records of {} bytes: {:.2f} ms, CUB {:.2f} ms: {:.2f}x\n", 4 * width, ours / 1ms,
             direct / 1ms, ours / direct);
  return OkStatus();
}

Status Run() {
  const Device device = TakeInventory().devices.front();
  if (device.backend != Backend::kCuda) return Failure("this needs a card that CUDA can use");
  ADIT_ASSIGN(const Primitives primitives, Primitives::Open(device));
  ADIT_TRY(TimeFill(primitives));
  for (const std::size_t width : {4, 8, 16}) ADIT_TRY(TimeSort(primitives, width));
  return OkStatus();
}

}  // namespace
}  // namespace adit

int main() {
  const adit::Status status = adit::Run();
  if (!status.ok()) std::fputs((adit::Reason(status) + '\n').c_str(), stderr);
  return status.ok() ? 0 : 1;
}
