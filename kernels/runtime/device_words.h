#pragma once

#include <cstddef>
#include <memory>

namespace adit {

// A run of 32-bit words in a device's memory, which lives as long as any run of it does.
struct DeviceWords {
  std::shared_ptr<void> memory;  // a CUDA pointer, a cl_mem or a host pointer
  std::size_t offset = 0;
  std::size_t size = 0;

  DeviceWords Part(std::size_t start, std::size_t count) const { return {memory, offset + start, count}; }
};

}  // namespace adit
