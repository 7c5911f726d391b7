#include <spdlog/spdlog.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <thread>

#include "cli/device_flags.h"
#include "cli/table.h"
#include "common/rate.h"
#include "common/text.h"
#include "kernels/runtime/inventory.h"
#include "kernels/runtime/sensors/power_meter.h"
#include "kernels/runtime/tuning.h"

namespace adit::cli {
namespace {

struct Options {
  const Algorithm* algorithm = nullptr;  // none: all
  DeviceRequest devices;
  Seconds duration = 3s;
  bool every_kernel = false;
  bool json = false;
};

struct Result {
  std::string_view algorithm;
  Device device;
  std::string kernel;
  double hashes_per_second = 0;
  std::optional<double> watts;
};

// On a thread of its own, since a slow sensor must not delay a launch.
void SamplePower(const std::stop_token& stop, const Sensors* sensors, PowerMeter& meter) {
  while (sensors != nullptr) {
    std::this_thread::sleep_for(200ms);
    if (stop.stop_requested()) return;
    const SensorReading reading = sensors->Read();
    meter.Add(reading, Now());
  }
}

StatusOr<Result> Measure(const Algorithm& algorithm, const ChosenDevice& chosen, const std::vector<Variant>& variants,
                         Seconds duration) {
  ADIT_ASSIGN(const TunedKernel kernel, TuneFastest(algorithm, variants, chosen.intensity));
  spdlog::info("  timing the kernel '{}' for {:g} s, at about {}", kernel.name, duration.count(),
               FormatRate(kernel.hashes_per_second));
  const std::unique_ptr<Sensors> sensors = OpenSensors(chosen.device);
  PowerMeter meter;
  std::jthread sampler(SamplePower, sensors.get(), std::ref(meter));
  ADIT_ASSIGN(const double rate, MeasureRate(algorithm, *kernel.searcher, duration, kernel.hashes_per_second));
  sampler.request_stop();
  sampler.join();
  return Result{algorithm.name, chosen.device, kernel.name, rate, meter.MeanWatts()};
}

// One result for the fastest kernel, or one for each.
std::vector<StatusOr<Result>> MeasureKernels(const Algorithm& algorithm, const ChosenDevice& chosen,
                                             const Options& options) {
  const StatusOr<std::vector<Variant>> variants = VariantsFor(algorithm, chosen.device);
  if (!variants.ok()) return {variants.status()};
  if (!options.every_kernel) return {Measure(algorithm, chosen, *variants, options.duration)};
  std::vector<StatusOr<Result>> results;
  for (const Variant& variant : *variants) results.push_back(Measure(algorithm, chosen, {variant}, options.duration));
  return results;
}

void PrintJson(const std::vector<Result>& results) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const Result& result : results) {
    list.push_back({{"algorithm", result.algorithm},
                    {"backend", NameOf(result.device.backend)},
                    {"device", result.device.id},
                    {"model", Printable(result.device.model)},
                    {"kernel", result.kernel},
                    {"hashes_per_second", result.hashes_per_second}});
    if (result.watts) {
      list.back()["watts"] = *result.watts;
      list.back()["hashes_per_joule"] = result.hashes_per_second / *result.watts;
    }
  }
  fmt::print("{}\n", nlohmann::ordered_json{{"results", list}}.dump(2));
}

void PrintTable(const std::vector<Result>& results) {
  std::vector<Row> rows = {{"ALGORITHM", "DEVICE", "MODEL", "BACK END", "KERNEL", "RATE"}};
  for (const Result& result : results) {
    rows.push_back({std::string(result.algorithm), result.device.id, result.device.model,
                    std::string(NameOf(result.device.backend)), result.kernel, FormatRate(result.hashes_per_second)});
    if (result.watts) {
      rows.back().push_back(fmt::format("{:.0f} W", *result.watts));
      rows.back().push_back(FormatWithPrefix(result.hashes_per_second / *result.watts, "H/J"));
    }
  }
  if (std::ranges::any_of(results, [](const Result& result) { return result.watts.has_value(); })) {
    rows.front().insert(rows.front().end(), {"POWER", "EFFICIENCY"});
  }
  fmt::print("{}", FormatTable(rows));
}

Status Run(const Options& options) {
  ADIT_ASSIGN(const auto devices, SelectDevices(TakeInventory(options.devices.backend), options.devices));
  std::vector<Result> results;
  const auto algorithms = options.algorithm != nullptr ? std::span(&options.algorithm, 1) : AllAlgorithms();
  int step = 0;
  int failures = 0;
  for (const Algorithm* algorithm : algorithms) {
    for (const ChosenDevice& chosen : devices) {
      spdlog::info("[{}/{}] {} on {} ({}): testing and tuning its kernels", ++step, algorithms.size() * devices.size(),
                   algorithm->name, chosen.device.id, NameOf(chosen.device.backend));
      for (const StatusOr<Result>& result : MeasureKernels(*algorithm, chosen, options)) {
        if (result.ok()) {
          results.push_back(*result);
        } else {
          spdlog::error("{} on {}: {}", algorithm->name, chosen.device.id, Reason(result.status()));
          ++failures;
        }
      }
    }
  }
  (options.json ? PrintJson : PrintTable)(results);
  return failures == 0 ? OkStatus() : Failure("{} measurement(s) failed: see the log above", failures);
}

}  // namespace

Command Bench() {
  const auto options = std::make_shared<Options>();
  return {
      .name = "bench",
      .summary = "Measure each algorithm on each device, checking every hit against the reference",
      .example = "adit bench -a erc918 -d 0 --seconds 10",
      .flags = {{AlgorithmFlag(options->algorithm),
                 {"--seconds", "S", "How long each measurement takes (default 3)", Into(options->duration, Duration)},
                 Switch("--every-kernel", "Measure every kernel, not only the fastest", options->every_kernel),
                 Switch("--json", "Print JSON", options->json)},
                DeviceFlags(options->devices)},
      .run = [options] { return Run(*options); }};
}

}  // namespace adit::cli
