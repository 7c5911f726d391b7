// An NVML with two cards. The one with a PCI id is too old to count energy.
#include <string_view>

namespace {

struct Card {
  unsigned milliwatts;
  unsigned long long millijoules;
};

constexpr Card kNew = {350'500, 6'000'000'000};
constexpr Card kOld = {120'000, 0};
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, const Card** card) {
  *card = &kNew;
  return std::string_view(uuid) == "GPU-aaaa" ? 0 : kNotFound;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* pci, const Card** card) {
  *card = &kOld;
  return std::string_view(pci) == "0000:3b:00.0" ? 0 : kNotFound;
}

int nvmlDeviceGetPowerUsage(const Card* card, unsigned* milliwatts) {
  *milliwatts = card->milliwatts;
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(const Card* card, unsigned long long* millijoules) {
  *millijoules = card->millijoules;
  return card == &kOld ? kNotSupported : 0;
}
}
