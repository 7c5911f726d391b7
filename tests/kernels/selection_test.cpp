#include "kernels/runtime/selection.h"

#include <algorithm>
#include <random>

#include "tests/support/expect.h"

namespace adit {
namespace {

using enum Backend;
using testing::AllOf;
using testing::HasSubstr;

Device Gpu(Backend backend, std::string pci, std::string uuid, int platform = 0, int ordinal = 0) {
  return {.backend = backend,
          .is_gpu = true,
          .uuid = std::move(uuid),
          .pci = std::move(pci),
          .platform = platform,
          .ordinal = ordinal};
}

// With a processor, which PoCL sees too.
Inventory HostWith(std::vector<Device> devices) {
  devices.push_back({.backend = kOpenCl, .platform = 2});
  devices.push_back({.backend = kCpu, .threads = 8});
  AssignIds(devices);
  return {.devices = devices};
}

// Two NVIDIA cards, which CUDA lists fastest first, and an AMD one between them on the bus.
std::vector<Device> MixedRig() {
  return {Gpu(kCuda, "0000:af:00.0", "bbbb"), Gpu(kCuda, "0000:01:00.0", "aaaa", 0, 1),
          Gpu(kOpenCl, "0000:01:00.0", "aaaa"), Gpu(kOpenCl, "0000:af:00.0", "bbbb", 0, 1),
          Gpu(kOpenCl, "0000:3b:00.0", "", 1)};
}

// As in "gpu0/cuda gpu1/opencl", or the error.
std::string Choice(const Inventory& inventory, const DeviceRequest& request = {}) {
  const auto chosen = SelectDevices(inventory, request);
  if (!chosen.ok()) return ErrorOf(chosen);
  std::string text;
  for (const ChosenDevice& one : *chosen) {
    text += fmt::format("{}{}/{}", text.empty() ? "" : " ", one.device.id, NameOf(one.device.backend));
  }
  return text;
}

TEST(Selection, TakesEachCardOnceOnItsBestBackEndInBusOrder) {
  std::vector<Device> rig = MixedRig();
  std::mt19937_64 random(1);
  for (int i = 0; i < 20; ++i) {
    std::ranges::shuffle(rig, random);
    EXPECT_EQ(Choice(HostWith(rig)), "gpu0/cuda gpu1/opencl gpu2/cuda");
    EXPECT_EQ(Choice(HostWith(rig), {.names = {"aaaa"}}), "gpu0/cuda");
  }
}

TEST(Selection, KeepsTheIdsOnEveryBackEnd) {
  const Inventory host = HostWith(MixedRig());
  EXPECT_EQ(Choice(host, {.backend = kCuda}), "gpu0/cuda gpu2/cuda");
  EXPECT_EQ(Choice(host, {.backend = kOpenCl}), "gpu0/opencl gpu1/opencl gpu2/opencl");
  EXPECT_EQ(Choice(host, {.backend = kOpenCl, .opencl_platform = 1}), "gpu1/opencl");
  EXPECT_EQ(Choice(host, {.backend = kOpenCl, .opencl_platform = 2}), "cpu/opencl");
  EXPECT_EQ(Choice(host, {.backend = kCpu}), "cpu/cpu");
}

TEST(Selection, KnowsOneCardByEitherItsUuidOrItsPciId) {
  const Device cuda = Gpu(kCuda, "0000:01:00.0", "aaaa");
  EXPECT_EQ(Choice(HostWith({cuda, Gpu(kOpenCl, "", "aaaa")})), "gpu0/cuda");
  EXPECT_EQ(Choice(HostWith({cuda, Gpu(kOpenCl, "0000:01:00.0", "")})), "gpu0/cuda");
  EXPECT_EQ(Choice(HostWith({Gpu(kOpenCl, "0000:01:00.0", "aaaa"), Gpu(kOpenCl, "0000:01:00.0", "cccc", 1)})),
            "gpu0/opencl");
}

TEST(Selection, TellsApartTheSlicesOfACardAndCardsWithoutIds) {
  EXPECT_EQ(Choice(HostWith({Gpu(kCuda, "0000:01:00.0", "aaaa"), Gpu(kCuda, "0000:01:00.0", "bbbb", 0, 1)})),
            "gpu0/cuda gpu1/cuda");
  EXPECT_EQ(Choice(HostWith({Gpu(kOpenCl, "", ""), Gpu(kOpenCl, "", "", 0, 1)})), "gpu0/opencl gpu1/opencl");
}

TEST(Selection, UnderstandsEveryWayToNameACard) {
  const Inventory host = HostWith(MixedRig());
  for (const char* name : {"2", " 2", "gpu2", "bbbb", "GPU-BBBB", "0000:af:00.0", "af:00.0", "00000000:AF:00.0"}) {
    EXPECT_EQ(Choice(host, {.names = {name}}), "gpu2/cuda") << name;
  }
  EXPECT_EQ(Choice(host, {.names = {"2", "1"}}), "gpu2/cuda gpu1/opencl");
  EXPECT_EQ(Choice(host, {.names = {"cpu"}}), "cpu/cpu");
}

TEST(Selection, RefusesUnknownAndRepeatedNames) {
  const Inventory host = HostWith(MixedRig());
  for (const char* name : {"3", "", "-1", "bbb", "gpu-"}) {
    EXPECT_THAT(Choice(host, {.names = {name}}), HasSubstr("unknown device")) << name;
  }
  EXPECT_THAT(Choice(host, {.backend = kCuda, .names = {"1"}}), HasSubstr("unknown device '1'"));
  EXPECT_THAT(Choice(host, {.names = {"0", "aaaa"}}), HasSubstr("names gpu0 twice"));
}

TEST(Selection, TakesTheCpuOnlyWhereThereIsNoGpu) {
  Inventory host = HostWith({});
  EXPECT_EQ(Choice(host), "cpu/cpu");
  EXPECT_EQ(Choice(host, {.names = {"0"}}), "cpu/cpu");
  EXPECT_EQ(Choice(host, {.backend = kOpenCl}), "cpu/opencl");

  host.pci_gpus = {"0000:01:00.0"};
  host.notes = {"CUDA: no driver"};
  EXPECT_THAT(Choice(host), AllOf(HasSubstr("0000:01:00.0 cannot be used"), HasSubstr("CUDA: no driver")));
  EXPECT_EQ(Choice(host, {.backend = kCpu}), "cpu/cpu");
}

TEST(Selection, FallsToOpenClWhenTheDriverIsTooOldForCuda) {
  Inventory host = HostWith({Gpu(kOpenCl, "0000:01:00.0", "aaaa")});
  host.pci_gpus = {"0000:01:00.0"};
  host.notes = {"CUDA: the driver is too old"};
  EXPECT_EQ(Choice(host), "gpu0/opencl");
  EXPECT_THAT(Choice(host, {.backend = kCuda}), AllOf(HasSubstr("no cuda device"), HasSubstr("too old")));
}

TEST(Selection, HandsOutIntensitiesAndThreads) {
  const Inventory host = HostWith(MixedRig());
  EXPECT_EQ(Must(SelectDevices(host, {})).back().intensity, std::nullopt);
  EXPECT_EQ(Must(SelectDevices(host, {.intensities = {20.5}})).back().intensity, 20.5);
  EXPECT_EQ(Must(SelectDevices(host, {.names = {"2", "0"}, .intensities = {20, 21}})).back().intensity, 21);
  EXPECT_THAT(Choice(host, {.intensities = {20, 21}}), HasSubstr("2 values for 3 device"));
  EXPECT_EQ(Must(SelectDevices(host, {.backend = kCpu})).front().device.threads, 8);
  EXPECT_EQ(Must(SelectDevices(host, {.backend = kCpu, .threads = 3})).front().device.threads, 3);
}

}  // namespace
}  // namespace adit
