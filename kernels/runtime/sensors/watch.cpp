#include "kernels/runtime/sensors/watch.h"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace adit {
namespace {

// Cards that lack a sensor often give 0 for it, and a broken thermometer gives 511.
bool IsPlausible(Quantity quantity, double value) {
  using enum Quantity;
  if (quantity == kCelsius || quantity == kMemoryCelsius) return value > 0 && value < 200;
  return quantity == kWatts || quantity == kJoules ? value > 0 : value >= 0;
}

}  // namespace

struct SensorWatch::Board {
  struct Entry {
    double value = 0;
    Instant read_at;
  };

  explicit Board(Seconds its_period) : period(its_period) {}

  void Follow(const Sensor& sensor) {
    while (true) {
      const std::optional<double> value = sensor.read();
      std::unique_lock lock(mutex);
      entries.erase(sensor.quantity);
      if (value && IsPlausible(sensor.quantity, *value)) entries[sensor.quantity] = {*value, Now()};
      if (ending.wait_for(lock, period, [this] { return ended; })) return;
    }
  }

  const Seconds period;
  std::mutex mutex;
  std::condition_variable ending;
  bool ended = false;
  std::map<Quantity, Entry> entries;
};

SensorWatch::SensorWatch(std::function<std::vector<Sensor>()> open, Seconds period)
    : board_(std::make_shared<Board>(period)) {
  std::thread([board = board_, open = std::move(open)] {
    for (const Sensor& sensor : open()) std::thread(&Board::Follow, board, sensor).detach();
  }).detach();
}

SensorWatch::~SensorWatch() {
  const std::scoped_lock lock(board_->mutex);
  board_->ended = true;
  board_->ending.notify_all();
}

Readings SensorWatch::Latest() const {
  const Instant oldest = Now() - std::max<Seconds>(kPeriodsKept * board_->period, 1s);
  Readings readings;
  const std::scoped_lock lock(board_->mutex);
  for (const auto& [quantity, entry] : board_->entries) {
    if (entry.read_at >= oldest) readings[quantity] = entry.value;
  }
  return readings;
}

}  // namespace adit
