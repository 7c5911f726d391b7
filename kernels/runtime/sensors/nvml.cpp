#include "kernels/runtime/sensors/nvml.h"

#include <dlfcn.h>

#include <cstdint>

namespace adit {
namespace {

class Nvml final : public Sensors {
 public:
  // The library is never unloaded, since it starts threads of its own.
  explicit Nvml(const char* library) : library_(dlopen(library, RTLD_NOW)), started_(Call("nvmlInit_v2")) {}
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  ~Nvml() override {
    if (started_) Call("nvmlShutdown");  // counted against the calls of nvmlInit
  }

  // Never by index: NVML numbers the cards in another order than CUDA does.
  bool Find(const Device& device) {
    return started_ && (Call("nvmlDeviceGetHandleByUUID", ("GPU-" + device.uuid).c_str(), &card_) ||
                        (!device.pci.empty() && Call("nvmlDeviceGetHandleByPciBusId_v2", device.pci.c_str(), &card_)));
  }

  SensorReading Read() const override {
    return {.watts = Get<std::uint32_t>("nvmlDeviceGetPowerUsage", 1e-3),
            .joules = Get<std::uint64_t>("nvmlDeviceGetTotalEnergyConsumption", 1e-3)};
  }

 private:
  // Every function returns 0 for success. Some toolkits lack nvml.h, so the arguments here give the signature.
  template <class... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    void* function = library_ == nullptr ? nullptr : dlsym(library_, name);
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

  template <class Raw>
  std::optional<double> Get(const char* name, double unit) const {
    Raw raw = 0;
    return Call(name, card_, &raw) && raw > 0 ? std::optional(static_cast<double>(raw) * unit) : std::nullopt;
  }

  void* const library_;
  const bool started_;
  void* card_ = nullptr;
};

}  // namespace

std::unique_ptr<Sensors> OpenNvml(const Device& device, const char* library) {
  auto nvml = std::make_unique<Nvml>(library);
  return nvml->Find(device) ? std::move(nvml) : nullptr;
}

}  // namespace adit
