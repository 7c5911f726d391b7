#pragma once

#include <filesystem>
#include <vector>

#include "kernels/runtime/sensors/sensors.h"

namespace adit {

// AMD's and Intel's cards, through the files that Linux keeps under their PCI id.
std::vector<Sensor> OpenHwmon(const Device& device, const std::filesystem::path& pci_devices = "/sys/bus/pci/devices");

}  // namespace adit
