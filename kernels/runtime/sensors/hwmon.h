#pragma once

#include <filesystem>
#include <memory>

#include "kernels/runtime/sensors/sensors.h"

namespace adit {

// AMD's and Intel's cards, through the files of Linux's hardware monitoring. Null if the card has no such folder.
std::unique_ptr<Sensors> OpenHwmon(const Device& device,
                                   const std::filesystem::path& pci_devices = "/sys/bus/pci/devices");

}  // namespace adit
