#include "kernels/runtime/sensors/hwmon.h"
#include "kernels/runtime/sensors/nvml.h"
#include "kernels/runtime/sensors/power_meter.h"
#include "tests/kernels/shell.h"
#include "tests/support/expect.h"

namespace adit {
namespace {

using testing::DoubleEq;
using testing::Optional;

TEST(Nvml, FindsACardByUuidOrElseByPciId) {
  const SensorReading by_uuid = OpenNvml({.uuid = "aaaa", .pci = "0000:3b:00.0"}, ADIT_FAKE_NVML)->Read();
  EXPECT_THAT(by_uuid.watts, Optional(DoubleEq(350.5)));
  EXPECT_THAT(by_uuid.joules, Optional(DoubleEq(6e6)));
  const SensorReading by_pci = OpenNvml({.pci = "0000:3b:00.0"}, ADIT_FAKE_NVML)->Read();
  EXPECT_THAT(by_pci.watts, Optional(DoubleEq(120)));
  EXPECT_EQ(by_pci.joules, std::nullopt);
}

TEST(Nvml, IsAbsentForOtherCardsAndWithoutItsLibrary) {
  EXPECT_EQ(OpenNvml({.uuid = "bbbb", .pci = "0000:01:00.0"}, ADIT_FAKE_NVML), nullptr);
  EXPECT_EQ(OpenNvml({.uuid = "aaaa"}, "libadit-absent.so"), nullptr);
}

TEST(Hwmon, ReadsWhateverFilesTheDriverHas) {
  const TemporaryFolder sysfs;
  const std::filesystem::path folder = sysfs.path() / "0000:3b:00.0/hwmon/hwmon7";
  std::filesystem::create_directories(folder);
  EXPECT_EQ(OpenHwmon({.pci = "0000:01:00.0"}, sysfs.path()), nullptr);
  const std::unique_ptr<Sensors> sensors = OpenHwmon({.pci = "0000:3b:00.0"}, sysfs.path());
  ASSERT_NE(sensors, nullptr);

  std::ofstream(folder / "power1_average") << "0\n";
  EXPECT_EQ(sensors->Read().watts, std::nullopt);
  EXPECT_EQ(sensors->Read().joules, std::nullopt);
  std::ofstream(folder / "power1_input") << "212000000\n";
  std::ofstream(folder / "energy1_input") << "9000000000000\n";
  EXPECT_THAT(sensors->Read().watts, Optional(DoubleEq(212)));
  EXPECT_THAT(sensors->Read().joules, Optional(DoubleEq(9e6)));
}

TEST(PowerMeter, AveragesThePowerUntilTheCounterHasRunLongEnough) {
  PowerMeter meter;
  meter.Add({}, Instant(0s));
  EXPECT_EQ(meter.MeanWatts(), std::nullopt);
  meter.Add({.watts = 100, .joules = 5000}, Instant(10s));
  meter.Add({.watts = 200, .joules = 5100}, Instant(10.5s));
  EXPECT_EQ(meter.MeanWatts(), 150);
  meter.Add({.watts = 200, .joules = 5600}, Instant(12s));
  EXPECT_EQ(meter.MeanWatts(), 300);
}

TEST(PowerMeter, StartsAfreshWhenTheCounterDoes) {
  PowerMeter meter;
  meter.Add({.joules = 5000}, Instant(0s));
  meter.Add({.joules = 10}, Instant(2s));
  EXPECT_EQ(meter.MeanWatts(), std::nullopt);
  meter.Add({.joules = 410}, Instant(4s));
  EXPECT_EQ(meter.MeanWatts(), 200);
}

}  // namespace
}  // namespace adit
