#include <spdlog/spdlog.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "cli/device_flags.h"
#include "cli/table.h"
#include "common/rate.h"
#include "common/text.h"
#include "kernels/runtime/inventory.h"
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
};

StatusOr<Result> Measure(const Algorithm& algorithm, const ChosenDevice& chosen, const std::vector<Variant>& variants,
                         Seconds duration) {
  ADIT_ASSIGN(const TunedKernel kernel, TuneFastest(algorithm, variants, chosen.intensity));
  spdlog::info("timing {} on {} with the {} kernel '{}' for {:g} s", algorithm.name, chosen.device.id,
               NameOf(chosen.device.backend), kernel.name, duration.count());
  ADIT_ASSIGN(const double rate, MeasureRate(algorithm, *kernel.searcher, duration, kernel.hashes_per_second));
  return Result{algorithm.name, chosen.device, kernel.name, rate};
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
  }
  fmt::print("{}\n", nlohmann::ordered_json{{"results", list}}.dump(2));
}

void PrintTable(const std::vector<Result>& results) {
  std::vector<Row> rows = {{"ALGORITHM", "DEVICE", "MODEL", "BACK END", "KERNEL", "RATE"}};
  for (const Result& result : results) {
    rows.push_back({std::string(result.algorithm), result.device.id, result.device.model,
                    std::string(NameOf(result.device.backend)), result.kernel, FormatRate(result.hashes_per_second)});
  }
  fmt::print("{}", FormatTable(rows));
}

Status Run(const Options& options) {
  ADIT_ASSIGN(const auto devices, SelectDevices(TakeInventory(options.devices.backend), options.devices));
  std::vector<Result> results;
  int failures = 0;
  for (const Algorithm* algorithm : options.algorithm != nullptr ? std::span(&options.algorithm, 1) : AllAlgorithms()) {
    for (const ChosenDevice& chosen : devices) {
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
