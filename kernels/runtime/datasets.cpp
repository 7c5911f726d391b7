#include "kernels/runtime/datasets.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "common/random.h"

namespace adit {
namespace {

constexpr std::uint32_t kItemsAtOnce = 1 << 21;    // a fifth of a second on a small card, which mining waits for
constexpr std::uint64_t kWorkingBytes = 32 << 20;  // for programs, hit lists and rounding
constexpr int kSamples = 256;                      // of 16 items each

struct Resident {
  std::string device;
  dataset::Epoch epoch;
  std::weak_ptr<DeviceDataset> dataset;
};

double Gibibytes(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 30); }

Status Show(const OnProgress& show, const Progress& progress) {
  return !show || show(progress) ? OkStatus() : absl::CancelledError();
}

// Memory clocks that hash well can still spoil this work, and then the card would lose hits until the next epoch.
Status SpotCheck(DeviceDataset& built, const dataset::LightCache& cache) {
  std::array<dataset::Item, 16> found{};
  std::array<dataset::Item, 16> right{};
  const std::uint32_t last = cache.epoch().items - found.size();
  for (int sample = 0; sample < kSamples; ++sample) {
    const std::uint32_t first = sample < 2 ? sample * last : SystemRandom() % last;
    ADIT_TRY(built.Read(first, found));
    cache.Derive(first, right);
    if (found != right) return Miscalculation("it built the dataset wrongly: lower its memory clock");
  }
  return OkStatus();
}

Status Fill(DeviceDataset& empty, const dataset::Epoch& epoch, const OnProgress& show) {
  ADIT_ASSIGN(const auto cache, CacheOf(epoch, show));
  const std::string step = fmt::format("building the dataset of epoch {}", epoch.number);
  const Instant start = Now();
  ADIT_TRY(empty.Upload(*cache));
  for (std::uint32_t first = 0; first < epoch.items; first += kItemsAtOnce) {
    ADIT_TRY(Show(show, {step, static_cast<double>(first) / epoch.items}));
    ADIT_TRY(empty.Build(first, std::min(kItemsAtOnce, epoch.items - first)));
  }
  spdlog::debug("built the dataset of epoch {}, {:.2f} GiB, in {:.3f} s", epoch.number, Gibibytes(epoch.bytes()),
                (Now() - start).count());
  empty.DropCache();
  return SpotCheck(empty, *cache);
}

}  // namespace

StatusOr<std::shared_ptr<DeviceDataset>> DatasetOn(const DatasetRoom& room, const dataset::Epoch& epoch,
                                                   const OnProgress& show) {
  static std::mutex mutex;
  static std::vector<Resident> residents;

  std::unique_lock lock(mutex);
  std::erase_if(residents, [](const Resident& resident) { return resident.dataset.expired(); });
  std::uint64_t taken = 0;
  for (const Resident& resident : residents) {
    if (resident.device != room.device) continue;
    if (auto dataset = resident.epoch == epoch ? resident.dataset.lock() : nullptr) return dataset;
    taken += resident.epoch.bytes();
  }
  lock.unlock();

  const std::uint64_t needed = epoch.bytes() + sizeof(dataset::Item) * epoch.cache_items + kWorkingBytes;
  if (const std::uint64_t free = room.free_bytes(taken); free < needed) {
    return absl::ResourceExhaustedError(fmt::format("epoch {} needs {:.2f} GiB of its memory, and {:.2f} GiB are free",
                                                    epoch.number, Gibibytes(needed), Gibibytes(free)));
  }
  ADIT_ASSIGN(std::shared_ptr<DeviceDataset> dataset, room.allocate());
  ADIT_TRY(Fill(*dataset, epoch, show));
  lock.lock();
  residents.push_back({room.device, epoch, dataset});
  return dataset;
}

StatusOr<std::shared_ptr<const dataset::LightCache>> CacheOf(const dataset::Epoch& epoch, const OnProgress& show) {
  ADIT_TRY(Show(show, {fmt::format("building the cache of epoch {}", epoch.number)}));
  return dataset::LightCache::Of(epoch);
}

}  // namespace adit
