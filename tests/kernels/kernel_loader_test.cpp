#include "kernels/runtime/kernel_loader.h"

#include <map>
#include <thread>

#include "kernels/families/ethash/calendar.h"
#include "kernels/runtime/cpu/backend.h"
#include "tests/kernels/vectors.h"
#include "tests/support/expect.h"

namespace adit {
namespace {

using testing::ElementsAre;

// A device with room for so many datasets. Its epochs have 30 blocks, and its periods 3.
class KernelLoaderTest : public testing::Test {
 protected:
  // Whether the mining thread had to prepare the kernel itself.
  bool GoTo(Height height) {
    const Stage stage(algorithm_, height);
    prepared_here_ = false;
    kernel_ = Must(loader_.Exchange(std::move(kernel_), stage, [](const Progress& /*progress*/) { return true; }));
    EXPECT_EQ(kernel_.stage, stage);
    EXPECT_GT(kernel_.hashes_per_second, 0);
    loader_.LookAhead(kernel_, stage);
    return prepared_here_;
  }

  std::vector<std::uint32_t> Built() {
    const std::scoped_lock lock(mutex_);
    return built_;
  }

  bool HasProgram(std::uint32_t period) {
    const std::scoped_lock lock(mutex_);
    return !programs_[period].expired();
  }

  std::size_t room_ = 2;
  std::optional<std::uint32_t> miscompiled_period_;
  TunedKernel kernel_;

 private:
  StatusOr<std::vector<KernelCandidate>> Candidates(const Stage& stage, const OnProgress& show) {
    const std::scoped_lock lock(mutex_);
    if (std::this_thread::get_id() == mining_thread_) prepared_here_ = true;
    std::erase_if(datasets_, [](const auto& entry) { return entry.second.expired(); });
    const std::uint32_t epoch = stage.dataset().seed;
    if (!datasets_.contains(epoch) && datasets_.size() == room_) return absl::ResourceExhaustedError("no room");
    std::shared_ptr<int> dataset = datasets_[epoch].lock();
    if (!dataset) {
      datasets_[epoch] = dataset = std::make_shared<int>();
      built_.push_back(epoch);
      show({.step = "building", .writes_dataset = true});
    }
    const auto program = std::make_shared<int>();
    programs_[stage.period()] = program;
    const auto candidate = [&](const char* name, bool works) {
      CpuKernel kernel = cpu::ReferenceKernel(algorithm_);
      kernel.name = name;
      kernel.search = [=, real = kernel.search, held = std::pair(dataset, program)](
                          const void* job, NonceRange range, std::uint64_t filter, std::vector<std::uint64_t>& hits) {
        if (works) real(job, range, filter, hits);
      };
      return kernel;
    };
    std::vector<CpuKernel> kernels = {candidate("usual", stage.period() != miscompiled_period_)};
    if (stage.period() == miscompiled_period_) kernels.push_back(candidate("spare", true));
    return cpu::Candidates({.threads = 1}, kernels);
  }

  const Algorithm& algorithm_ = Shrunken(*Must(FindAlgorithm("kawpow")));
  const std::thread::id mining_thread_ = std::this_thread::get_id();
  bool prepared_here_ = false;
  std::mutex mutex_;
  std::map<std::uint32_t, std::weak_ptr<int>> datasets_;
  std::map<std::uint32_t, std::weak_ptr<int>> programs_;
  std::vector<std::uint32_t> built_;
  KernelLoader loader_{[this](const Stage& stage, const OnProgress& show) { return Candidates(stage, show); },
                       std::nullopt};
};

TEST_F(KernelLoaderTest, HasTheNextPeriodAndEpochReady) {
  EXPECT_TRUE(GoTo(24));
  for (const Height height : {27, 30, 33}) EXPECT_FALSE(GoTo(height)) << height;
  EXPECT_EQ(std::ranges::count(Built(), 1), 1);
}

TEST_F(KernelLoaderTest, FreesTheOldDatasetFirstWhereOnlyOneFits) {
  room_ = 1;
  GoTo(24);
  EXPECT_FALSE(GoTo(27));
  EXPECT_TRUE(GoTo(30));
  EXPECT_THAT(Built(), ElementsAre(0, 1));
}

TEST_F(KernelLoaderTest, KeepsItsDatasetsWhenTheChainJumpsOrGoesBack) {
  GoTo(9);
  for (const Height height : {21, 18, 36}) EXPECT_TRUE(GoTo(height)) << height;
  EXPECT_EQ(std::ranges::count(Built(), 0), 1);
  EXPECT_EQ(std::ranges::count(Built(), 1), 1);
}

TEST_F(KernelLoaderTest, FreesOldPrograms) {
  for (const Height height : {0, 3, 6}) GoTo(height);
  EXPECT_FALSE(HasProgram(0));
  EXPECT_TRUE(HasProgram(2));
}

TEST_F(KernelLoaderTest, FreesTheCacheOfTheEpochThatItLeaves) {
  GoTo(24);
  const std::weak_ptr<const ethash::LightCache> cache =
      ethash::LightCache::Of(ethash::ChainOf(kernel_.stage->algorithm())->EpochAt(24));
  GoTo(27);
  EXPECT_FALSE(cache.expired());
  GoTo(30);
  EXPECT_TRUE(cache.expired());
}

TEST_F(KernelLoaderTest, TakesAnotherKernelForAPeriodWhoseProgramIsMiscompiled) {
  miscompiled_period_ = 1;
  GoTo(0);
  EXPECT_FALSE(GoTo(3));
  EXPECT_EQ(kernel_.name, "spare");
}

}  // namespace
}  // namespace adit
