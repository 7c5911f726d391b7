#include "kernels/runtime/inventory.h"

#include <filesystem>
#include <fstream>

#include "kernels/runtime/cpu/backend.h"
#include "kernels/runtime/cuda/backend.h"
#include "kernels/runtime/opencl/backend.h"
#include "kernels/runtime/selection.h"

namespace adit {
namespace {

// Display controllers by NVIDIA, AMD and Intel, less Intel's integrated ones, which always sit on bus 0.
std::vector<std::string> ListPciGpus() {
  std::vector<std::string> found;
  std::error_code no_sysfs;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/bus/pci/devices", no_sysfs)) {
    std::string device_class;
    std::string vendor;
    std::ifstream(entry.path() / "class") >> device_class;
    std::ifstream(entry.path() / "vendor") >> vendor;
    const std::string pci = entry.path().filename();
    const bool mining_grade =
        vendor == "0x10de" || vendor == "0x1002" || (vendor == "0x8086" && !pci.starts_with("0000:00:"));
    if (device_class.starts_with("0x03") && mining_grade) found.push_back(pci);
  }
  return found;
}

}  // namespace

Inventory TakeInventory(std::optional<Backend> wanted) {
  Inventory inventory;
  if (wanted != Backend::kCpu) {
    cuda::ListDevices(inventory);
    opencl::ListDevices(inventory);
    inventory.pci_gpus = ListPciGpus();
  }
  inventory.devices.push_back(cpu::Describe());
  AssignIds(inventory.devices);
  return inventory;
}

StatusOr<std::vector<Variant>> VariantsFor(const Algorithm& algorithm, const Device& device) {
  const KernelSet kernels = KernelsFor(algorithm.name);
  if (device.backend == Backend::kCuda) return cuda::Variants(device, kernels.cuda);
  if (device.backend == Backend::kOpenCl) return opencl::Variants(device, kernels.opencl);
  return cpu::Variants(device, kernels.cpu);
}

}  // namespace adit
