#include "kernels/runtime/sensors/hwmon.h"

#include <fstream>
#include <initializer_list>
#include <utility>

namespace adit {
namespace {

class Hwmon final : public Sensors {
 public:
  explicit Hwmon(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // AMD's driver gives the power, under a name that depends on the card. Intel's give the energy.
  SensorReading Read() const override {
    return {.watts = FirstOf({"power1_average", "power1_input"}, 1e-6),
            .joules = FirstOf({"energy1_input", "energy2_input"}, 1e-6)};
  }

 private:
  std::optional<double> FirstOf(std::initializer_list<const char*> files, double unit) const {
    for (const char* file : files) {
      if (double raw = 0; std::ifstream(folder_ / file) >> raw && raw > 0) return raw * unit;
    }
    return std::nullopt;
  }

  const std::filesystem::path folder_;
};

}  // namespace

std::unique_ptr<Sensors> OpenHwmon(const Device& device, const std::filesystem::path& pci_devices) {
  std::error_code absent;
  const std::filesystem::directory_iterator monitors(pci_devices / device.pci / "hwmon", absent);
  return monitors == end(monitors) ? nullptr : std::make_unique<Hwmon>(monitors->path());
}

}  // namespace adit
