#include "kernels/runtime/selection.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "common/text.h"

namespace adit {
namespace {

bool Allows(const DeviceRequest& request, const Device& device) {
  const bool other_platform =
      device.backend == Backend::kOpenCl && request.opencl_platform.value_or(device.platform) != device.platform;
  return request.backend.value_or(device.backend) == device.backend && !other_platform;
}

// The best allowed entry of each card, or of the processor.
std::vector<Device> Candidates(const Inventory& inventory, const DeviceRequest& request, bool gpus) {
  std::vector<Device> found;
  for (const Device& device : inventory.devices) {
    const bool seen = !found.empty() && found.back().id == device.id;
    if (device.is_gpu == gpus && Allows(request, device) && !seen) found.push_back(device);
  }
  return found;
}

StatusOr<std::vector<Device>> Usable(const Inventory& inventory, DeviceRequest request) {
  if (!request.backend && request.names == std::vector<std::string>{"cpu"}) request.backend = Backend::kCpu;
  if (std::vector<Device> gpus = Candidates(inventory, request, true); !gpus.empty()) return gpus;
  const std::string why = inventory.notes.empty() ? "" : fmt::format(" ({})", fmt::join(inventory.notes, "; "));
  if (!request.backend) {
    if (!inventory.pci_gpus.empty()) {
      return Failure("the GPU at {} cannot be used{}: install its driver, or mine on the CPU with --backend cpu",
                     inventory.pci_gpus.front(), why);
    }
    request.backend = Backend::kCpu;
  }
  if (std::vector<Device> cpus = Candidates(inventory, request, false); !cpus.empty()) return cpus;
  const std::string where = request.opencl_platform ? fmt::format(" on platform {}", *request.opencl_platform) : "";
  return Invalid("there is no {} device{}{}: choose one that `adit devices` lists", NameOf(*request.backend), where,
                 why);
}

bool Answers(const Device& device, const std::string& typed) {
  const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(typed));
  if (name == device.id || "gpu" + name == device.id || (name == "0" && !device.is_gpu)) return true;
  if (!device.uuid.empty() && (name == device.uuid || name == "gpu-" + device.uuid)) return true;
  // lspci leaves the PCI domain out, and nvidia-smi gives it eight digits.
  return !device.pci.empty() && (name == device.pci || "0000:" + name == device.pci || name == "0000" + device.pci);
}

StatusOr<std::vector<Device>> Named(const std::vector<Device>& usable, const std::vector<std::string>& names) {
  if (names.empty()) return usable;
  std::vector<Device> named;
  for (const std::string& name : names) {
    const auto match = std::ranges::find_if(usable, [&](const Device& device) { return Answers(device, name); });
    if (match == usable.end()) {
      return Invalid("unknown device '{}': give an index, a UUID or a PCI id that `adit devices` lists",
                     Printable(name));
    }
    if (std::ranges::find(named, match->id, &Device::id) != named.end()) {
      return Invalid("-d names {} twice: name each device once", match->id);
    }
    named.push_back(*match);
  }
  return named;
}

}  // namespace

void AssignIds(std::vector<Device>& devices) {
  std::ranges::stable_sort(devices, {}, [](const Device& d) { return std::tuple(d.pci.empty(), d.pci, d.backend); });
  std::vector<std::vector<Device>> cards;
  std::vector<Device> processors;
  for (Device& device : devices) {
    if (!device.is_gpu) {
      device.id = "cpu";
      processors.push_back(device);
      continue;
    }
    auto card = std::ranges::find_if(cards, [&](const auto& entries) { return SameCard(entries.front(), device); });
    if (card == cards.end()) card = cards.emplace(card);
    device.id = fmt::format("gpu{}", card - cards.begin());
    card->push_back(device);
  }
  cards.push_back(processors);
  devices.clear();
  for (std::vector<Device>& entries : cards) {
    std::ranges::stable_sort(entries, {}, &Device::backend);
    devices.insert(devices.end(), entries.begin(), entries.end());
  }
}

StatusOr<std::vector<ChosenDevice>> SelectDevices(const Inventory& inventory, const DeviceRequest& request) {
  ADIT_ASSIGN(const std::vector<Device> usable, Usable(inventory, request));
  ADIT_ASSIGN(const std::vector<Device> devices, Named(usable, request.names));
  const std::vector<double>& intensities = request.intensities;
  if (intensities.size() > 1 && intensities.size() != devices.size()) {
    return Invalid("-i has {} values for {} device(s): give one for all, or one for each", intensities.size(),
                   devices.size());
  }
  std::vector<ChosenDevice> chosen;
  for (Device device : devices) {
    if (device.backend == Backend::kCpu) device.threads = request.threads.value_or(device.threads);
    const auto intensity =
        intensities.empty() ? std::nullopt : std::optional(intensities[chosen.size() % intensities.size()]);
    chosen.push_back({device, intensity});
  }
  return chosen;
}

}  // namespace adit
