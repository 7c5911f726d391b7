#include "kernels/stage.h"

#include "kernels/dataset/job_template.h"

namespace adit {

Stage::Stage(const Algorithm& algorithm) : algorithm_(&algorithm) {
  if (has_dataset()) height_ = algorithm.chain->recent_height;
}

Stage::Stage(const Algorithm& algorithm, dataset::Height height) : algorithm_(&algorithm) {
  if (has_dataset()) height_ = height;
}

Stage::Stage(const Algorithm& algorithm, const Header& header) : algorithm_(&algorithm) {
  if (has_dataset()) height_ = dataset::Input::Parse(header.bytes).height;
}

Header Stage::Place(Header header) const {
  if (has_dataset()) Store(std::endian::big, height_, header.bytes, dataset::kHeightOffset);
  return header;
}

std::vector<Stage> Stage::Upcoming() const {
  std::vector<Stage> stages;
  if (!has_dataset()) return stages;
  const dataset::Chain& chain = *algorithm_->chain;
  const dataset::Height next_period = (period() + 1) * chain.period_length;
  const dataset::Height next_epoch = chain.NextEpochStart(height_);
  if (chain.period_length > 0 && next_period < next_epoch) stages.emplace_back(*algorithm_, next_period);
  if (chain.NextEpochMayBeNear(height_)) stages.emplace_back(*algorithm_, next_epoch);
  return stages;
}

bool Stage::operator==(const Stage& other) const {
  return has_dataset() ? SharesDatasetWith(other) && period() == other.period() : algorithm_ == other.algorithm_;
}

bool Stage::SharesDatasetWith(const Stage& other) const {
  return algorithm_ == other.algorithm_ && has_dataset() &&
         algorithm_->chain->EpochStart(height_) == algorithm_->chain->EpochStart(other.height_);
}

bool Stage::Precedes(const Stage& other) const {
  return algorithm_ == other.algorithm_ && height_ < other.height_ && *this != other;
}

}  // namespace adit
