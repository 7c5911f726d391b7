#pragma once

#include <vector>

#include "kernels/algorithm.h"
#include "kernels/dataset/chain.h"

namespace adit {

// What a device is prepared for: an algorithm and, if that has a chain, the dataset and program of one height.
class Stage {
 public:
  Stage(const Algorithm& algorithm);  // at a recent height. Implicit, since most algorithms have only one stage
  Stage(const Algorithm& algorithm, dataset::Height height);
  Stage(const Algorithm& algorithm, const Header& header);

  const Algorithm& algorithm() const { return *algorithm_; }
  bool has_dataset() const { return algorithm_->chain != nullptr; }
  dataset::Epoch epoch() const { return algorithm_->chain->EpochAt(height_); }
  std::uint32_t period() const { return has_dataset() ? algorithm_->chain->PeriodAt(height_) : 0; }

  Header Place(Header header) const;    // at this height
  std::vector<Stage> Upcoming() const;  // the next period, and the next epoch if it may be near

  bool operator==(const Stage& other) const;  // whether one kernel serves both
  bool SharesDatasetWith(const Stage& other) const;
  bool Precedes(const Stage& other) const;

 private:
  const Algorithm* algorithm_;
  dataset::Height height_ = 0;
};

}  // namespace adit
