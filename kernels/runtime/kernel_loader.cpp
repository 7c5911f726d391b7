#include "kernels/runtime/kernel_loader.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace adit {

StatusOr<TunedKernel> KernelLoader::Exchange(TunedKernel old, const Stage& stage, const OnProgress& show) {
  if (old.stage && old.stage->has_dataset() && !old.stage->SharesDatasetWith(stage)) {
    old.stage->ForgetReference();  // the host frees it once no process holds it
  }
  if (old.stage) tunings_[&old.stage->algorithm()] = old.tuning();
  const auto known = tunings_.find(&stage.algorithm());
  const std::optional<Tuning> tuning = known == tunings_.end() ? std::nullopt : std::optional(known->second);

  StatusOr<TunedKernel> kernel = absl::NotFoundError("not prepared ahead");
  if (const auto order = std::ranges::find(orders_, stage, &Order::stage); order != orders_.end()) {
    Await(*order, show);
    kernel = order->kernel.get();
    orders_.erase(order);
    if (kernel.ok() && tuning) kernel->Adopt(*tuning);  // The tuning may have learned more since the order.
  }
  if (!kernel.ok()) {
    show({"loading its kernels"});
    // A kernel that holds this stage's dataset stays until the new kernel shares it. All others are freed first, to
    // make room.
    if (!old.stage || !old.stage->SharesDatasetWith(stage)) {
      orders_.remove_if([&](const Order& order) { return !order.stage.SharesDatasetWith(stage); });
      for (Order& order : orders_) Await(order, show);
      if (scrapping_.valid()) scrapping_.wait();
      old = {};
    }
    kernel = Prepare(stage, tuning, show);
  }
  orders_.remove_if([&](const Order& order) { return !stage.Precedes(order.stage); });
  scrapping_ = std::async(std::launch::async, [scrap = std::move(old)]() mutable { scrap = {}; });
  return kernel;
}

void KernelLoader::LookAhead(const TunedKernel& current, const Stage& stage) {
  constexpr std::size_t kMaxOrders = 3;
  for (const Stage& next : stage.Upcoming()) {
    if (orders_.size() == kMaxOrders || std::ranges::count(orders_, next, &Order::stage) > 0) continue;
    Order& order = orders_.emplace_back(next);
    order.kernel = std::async(std::launch::async, [this, &order, tuning = current.tuning(), scrapping = scrapping_] {
      scrapping.wait();  // The new kernel needs the old one's memory.
      return Fulfil(order, tuning);
    });
  }
}

StatusOr<TunedKernel> KernelLoader::Fulfil(Order& order, const Tuning& tuning) const {
  order.stage.Reference();  // The host's cache is worth building even if the device lacks the room.
  StatusOr<TunedKernel> kernel = Prepare(order.stage, tuning, [&order](const Progress& progress) {
    const std::scoped_lock lock(order.mutex);
    order.news = progress;
    return !order.cancelled;
  });
  if (!kernel.ok() && !order.cancelled && !has_said_why_.exchange(true)) {
    spdlog::info("a device cannot prepare ahead, so it will pause for that later: {}", Reason(kernel.status()));
  }
  return kernel;
}

// Once an algorithm has been tuned, its later stages are only tested: timing would take long, and share the device.
StatusOr<TunedKernel> KernelLoader::Prepare(const Stage& stage, const std::optional<Tuning>& tuning,
                                            const OnProgress& show) const {
  // If the device has a dataset to build, the host works out the kernels' tests meanwhile.
  auto working_out = std::async(std::launch::deferred, KnownSearches, stage);
  const OnProgress on_progress = [&](const Progress& progress) {
    if (progress.writes_dataset) working_out = std::async(std::launch::async, KnownSearches, stage);
    return show(progress);
  };
  ADIT_ASSIGN(const std::vector<KernelCandidate> candidates, candidates_(stage, on_progress));
  if (!show({"testing its kernels"})) return absl::CancelledError();
  const TestsOf tests_of = [&working_out](const Stage& /*stage*/) { return working_out.get(); };
  if (!tuning) return TuneFastest(stage, candidates, intensity_, tests_of);
  ADIT_ASSIGN(const std::vector<KnownSearch> tests, working_out.get());
  return Reload(stage, candidates, *tuning, tests);
}

// It reports nothing while the order makes no progress, so that a watchdog can tell a hung driver.
void KernelLoader::Await(Order& order, const OnProgress& show) {
  for (Seconds wait = 0s; order.kernel.wait_for(wait) != std::future_status::ready; wait = 100ms) {
    std::unique_lock lock(order.mutex);
    const std::optional<Progress> news = std::exchange(order.news, std::nullopt);
    lock.unlock();
    if (news || wait == 0s) show(news.value_or(Progress{}));
  }
}

}  // namespace adit
