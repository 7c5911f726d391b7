#include "kernels/runtime/cuda/engine.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "kernels/runtime/cuda/launch.h"

namespace adit::cuda {
namespace {

static_assert(std::tuple_size_v<decltype(Scoreboard::hits)> == kMaxHitsPerLaunch);

// The same layout stands once on the card and once in pinned host memory.
struct Buffers {
  std::array<Scoreboard, kLaunchesInFlight> scoreboards;
  std::uint64_t cancelled;
  std::uint64_t zero;
};

// Each launch in flight has a stream of its own, so the blocks of the next move in as those of the last leave.
class CudaEngine final : public Engine {
 public:
  explicit CudaEngine(CudaKernel kernel) : kernel_(std::move(kernel)) {}
  CudaEngine(const CudaEngine&) = delete;
  CudaEngine& operator=(const CudaEngine&) = delete;

  ~CudaEngine() override {
    if (host_ != nullptr) Cancel();
    cudaFree(card_);  // waits for the launches
    cudaFreeHost(host_);
    for (const Slot& slot : slots_) {
      if (slot.ended != nullptr) cudaEventDestroy(slot.ended);
      if (slot.stream != nullptr) cudaStreamDestroy(slot.stream);
    }
  }

  Status Open(int ordinal) {
    ADIT_CUDA(cudaSetDevice(ordinal));
    ADIT_CUDA(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    ADIT_TRY(SizeGrid(ordinal));
    ADIT_CUDA(cudaMalloc(reinterpret_cast<void**>(&card_), sizeof(Buffers)));
    ADIT_CUDA(cudaMemset(card_, 0, sizeof(Buffers)));
    ADIT_CUDA(cudaHostAlloc(reinterpret_cast<void**>(&host_), sizeof(Buffers), cudaHostAllocMapped));
    *host_ = {};
    for (Slot& slot : slots_) {
      ADIT_CUDA(cudaStreamCreateWithFlags(&slot.stream, cudaStreamNonBlocking));
      ADIT_CUDA(cudaEventCreateWithFlags(&slot.ended, cudaEventBlockingSync | cudaEventDisableTiming));
    }
    ADIT_CUDA(cudaDeviceSynchronize());
    return OkStatus();
  }

  Status Launch(const Header& header, NonceRange range, std::uint64_t filter) override {
    Scoreboard* const board = &card_->scoreboards[launched_ % kLaunchesInFlight];
    return Queue(header, range, filter, {board->hits.data(), kMaxHitsPerLaunch});
  }

  StatusOr<LaunchResult> Collect() override {
    const std::size_t index = collected_++ % kLaunchesInFlight;
    ADIT_CUDA(cudaEventSynchronize(slots_[index].ended));
    const cuda::Launch& launch = slots_[index].launch;
    const Scoreboard& board = host_->scoreboards[index];
    const std::uint64_t lead = launch.start - launch.first_batch;
    const std::uint64_t covered = std::uint64_t{board.batches_taken} * launch.batch_size;
    return LaunchResult{
        .searched = std::clamp(covered, lead, lead + launch.count) - lead,
        .nonces = {board.hits.begin(), board.hits.begin() + std::min(board.hit_count, kMaxHitsPerLaunch)},
        .overflowed = board.hit_count > kMaxHitsPerLaunch};
  }

  void Cancel() override { std::atomic_ref(host_->cancelled) = launched_.load(); }

  StatusOr<std::uint64_t> Harvest(const Header& header, NonceRange range, std::uint64_t filter,
                                  const DeviceWords& list) override {
    const Scoreboard& board = host_->scoreboards[launched_ % kLaunchesInFlight];
    const std::span whole(static_cast<std::uint64_t*>(list.memory.get()), list.size / 2);
    ADIT_TRY(Queue(header, range, filter, whole.subspan(kListHead / 2)));
    ADIT_TRY(Collect().status());
    return board.hit_count;
  }

  Seconds ideal_launch_time() const override { return 25ms; }

 private:
  struct Slot {
    cudaStream_t stream = nullptr;
    cudaEvent_t ended = nullptr;
    cuda::Launch launch{};
  };

  Status Queue(const Header& header, NonceRange range, std::uint64_t filter, std::span<std::uint64_t> hits_on_card) {
    const std::size_t index = launched_ % kLaunchesInFlight;
    Slot& slot = slots_[index];
    const std::uint64_t lead = range.start % kernel_.batch_size;
    slot.launch = {.start = range.start,
                   .count = range.count,
                   .filter = filter,
                   .first_batch = range.start - lead,
                   .batch_size = kernel_.batch_size,
                   .batch_count = static_cast<std::uint32_t>((lead + range.count - 1) / kernel_.batch_size + 1),
                   .serial = ++launched_,
                   .scoreboard = &card_->scoreboards[index],
                   .host_cancelled = &host_->cancelled,
                   .cancelled = &card_->cancelled,
                   .hits = hits_on_card.data(),
                   .max_hits = static_cast<std::uint32_t>(hits_on_card.size())};
    Bytes job = kernel_.prepare(header);
    std::array<void*, 2> arguments = {job.data(), &slot.launch};

    // A copy, since a memset may be a kernel, and would wait for room on the card.
    ADIT_CUDA(cudaMemcpyAsync(slot.launch.scoreboard, &host_->zero, offsetof(Scoreboard, hits), cudaMemcpyHostToDevice,
                              slot.stream));
    ADIT_CUDA(cudaLaunchKernel(kernel_.entry, dim3(blocks_), dim3(kernel_.block_size), arguments.data(),
                               kernel_.shared_bytes, slot.stream));
    ADIT_CUDA(cudaMemcpyAsync(&host_->scoreboards[index], slot.launch.scoreboard, sizeof(Scoreboard),
                              cudaMemcpyDeviceToHost, slot.stream));
    ADIT_CUDA(cudaEventRecord(slot.ended, slot.stream));
    return OkStatus();
  }

  Status SizeGrid(int ordinal) {
    int multiprocessors = 0;
    int blocks_each = 0;
    ADIT_CUDA(cudaFuncSetAttribute(kernel_.entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(kernel_.shared_bytes)));
    ADIT_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
    ADIT_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel_.entry, kernel_.block_size,
                                                            kernel_.shared_bytes));
    blocks_ = multiprocessors * blocks_each;
    return blocks_ > 0 ? OkStatus() : Failure("a block of it does not fit this card");
  }

  const CudaKernel kernel_;
  int blocks_ = 0;
  Buffers* card_ = nullptr;
  Buffers* host_ = nullptr;
  std::array<Slot, kLaunchesInFlight> slots_;
  std::atomic<std::uint64_t> launched_ = 0;
  std::uint64_t collected_ = 0;
};

}  // namespace

StatusOr<std::unique_ptr<Engine>> LoadEngine(int ordinal, const CudaKernel& kernel) {
  auto engine = std::make_unique<CudaEngine>(kernel);
  ADIT_TRY(engine->Open(ordinal));
  return engine;
}

}  // namespace adit::cuda
