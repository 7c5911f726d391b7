#include "cli/device_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "common/text.h"

namespace adit::cli {
namespace {

StatusOr<std::optional<Backend>> ParseBackend(const std::string& text) {
  const std::string name = absl::AsciiStrToLower(text);
  if (name == "auto" || BackendNamed(name)) return BackendNamed(name);
  return Invalid("unknown back end '{}': choose from auto, cuda, opencl, cpu", Printable(text));
}

StatusOr<std::vector<std::string>> ParseNames(const std::string& text) {
  return std::vector<std::string>(absl::StrSplit(text, ','));
}

StatusOr<std::vector<double>> ParseIntensities(const std::string& text) {
  std::vector<double> intensities;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    ADIT_ASSIGN(intensities.emplace_back(), Number(std::string(part), 8, 31));
  }
  return intensities;
}

}  // namespace

Flags DeviceFlags(DeviceRequest& request) {
  return {
      {"--backend", "NAME", "auto (each GPU on its best back end; the CPU if there is none), cuda, opencl or cpu",
       Into(request.backend, ParseBackend)},
      {"-d,--devices", "LIST", "Indices, UUIDs or PCI ids, as `adit devices` lists them (default: all)",
       Into(request.names, ParseNames)},
      {"--opencl-platform", "N", "Use only this OpenCL platform", Into(request.opencl_platform, WholeBetween(0, 255))},
      {"--threads", "N", "Threads of the CPU back end (default: one per core)",
       Into(request.threads, WholeBetween(1, 4096))},
      {"-i,--intensity", "LIST", "log2 of the hashes per launch, for all devices or for each (default: tuned)",
       Into(request.intensities, ParseIntensities)},
  };
}

}  // namespace adit::cli
