#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "common/status.h"
#include "kernels/runtime/engine.h"

namespace adit {

struct Findings {
  std::uint64_t searched = 0;
  std::vector<std::uint64_t> nonces;  // ascending: all that pass the filter among those searched
};

// Drives an engine so that no hit is lost: a launch that overflows is searched again in smaller pieces.
class Searcher {
 public:
  Searcher(std::unique_ptr<Engine> engine, std::uint64_t launch_size);

  std::uint64_t launch_size() const { return launch_size_; }
  void set_launch_size(std::uint64_t size);
  Engine& engine() const { return *engine_; }
  Seconds ideal_launch_time() const { return engine_->ideal_launch_time(); }

  // For a caller that feeds launches one at a time. Start takes as many nonces from the front of `range` as suit one
  // launch, and says how many; Finish gives the findings of the oldest.
  bool has_room() const { return launches_.size() < kLaunchesInFlight; }
  StatusOr<std::uint64_t> Start(const Header& header, NonceRange range, std::uint64_t filter);
  StatusOr<Findings> Finish();
  void Cancel() { engine_->Cancel(); }  // from any thread

  // For a caller with one range. `take` gets each launch's findings in order, and gives false to start no more.
  Status Search(const Header& header, NonceRange range, std::uint64_t filter,
                const std::function<bool(const Findings&)>& take);
  StatusOr<std::vector<std::uint64_t>> FindAll(const Header& header, NonceRange range, std::uint64_t filter);

 private:
  struct Launch {
    Header header;
    NonceRange range;
    std::uint64_t filter = 0;
    std::optional<LaunchResult> result;
  };

  StatusOr<LaunchResult> SearchInPieces(const Launch& launch, std::uint64_t count);

  std::unique_ptr<Engine> engine_;
  std::uint64_t launch_size_ = 1;
  std::deque<Launch> launches_;
};

}  // namespace adit
