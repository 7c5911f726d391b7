#include "worker/supervisor.h"

#include <algorithm>

#include "common/random.h"
#include "common/text.h"
#include "common/version.h"
#include "io/exposition.h"
#include "io/probes.h"
#include "proto/messages.h"

namespace adit {
namespace {

v1::Hello Introduce(const WorkerSettings& settings) {
  v1::Hello hello;
  hello.set_protocol(kProtocolVersion);
  hello.set_name(Printable(settings.name, kMaxNameBytes));
  hello.set_instance(SystemRandom());
  hello.set_version(std::string(kVersion));
  for (const auto& [device, intensity] : settings.devices) {
    v1::DeviceInfo& info = *hello.add_devices();
    info.set_id(device.id);
    info.set_backend(std::string(NameOf(device.backend)));
    info.set_model(Printable(device.model));
    info.set_uuid(device.uuid);
    info.set_pci(device.pci);
  }
  return hello;
}

}  // namespace

StatusOr<std::unique_ptr<Supervisor>> Supervisor::Start(EventLoop& loop, const WorkerSettings& settings) {
  auto owned = std::make_unique<Supervisor>(Introduce(settings));
  Supervisor* const self = owned.get();
  if (settings.http) {
    const Probes probes = {.not_ready = [self] { return self->NotReady(); },
                           .metrics = [self] { return [text = self->Metrics()] { return text; }; }};
    ADIT_ASSIGN(self->http_, HttpServer::Start(*settings.http, "--http", ProbeRoutes(loop, probes)));
  }
  for (std::uint32_t index = 0; const ChosenDevice& device : settings.devices) {
    self->devices_.emplace_back(loop, device, std::bind_front(&Supervisor::FromDevice, self, index++));
  }
  self->link_ = CoordinatorLink::Start(loop, settings.coordinators, self->outbox_,
                                       std::bind_front(&Supervisor::FromCoordinator, self));
  return owned;
}

Supervisor::~Supervisor() { std::ranges::for_each(devices_, &DeviceKeeper::Kill); }

void Supervisor::FromCoordinator(const v1::CoordinatorMessage& message) {
  for (std::uint32_t index = 0; DeviceKeeper & device : devices_) {
    v1::CoordinatorMessage its;
    if (message.has_job()) *its.mutable_job() = message.job();
    if (message.has_idle()) its.mutable_idle();
    for (const v1::Lease& lease : message.leases()) {
      if (lease.device() == index) *its.add_leases() = lease;
    }
    if (ChangesJob(its) || its.leases_size() > 0) device.Send(its);
    ++index;
  }
  outbox_.Acknowledge(message.acknowledged());
  ListenWhileThereIsRoom();
}

void Supervisor::FromDevice(std::uint32_t device, v1::WorkerMessage message) {
  outbox_.Add(device, std::move(message));
  link_->Flush();
  ListenWhileThereIsRoom();
}

void Supervisor::ListenWhileThereIsRoom() {
  for (DeviceKeeper& device : devices_) device.Listen(outbox_.has_room());
}

std::string Supervisor::NotReady() const {
  if (!link_->is_connected()) return "no coordinator answers";
  const bool hashing = std::ranges::count(outbox_.reports(), v1::Report::HASHING, &v1::Report::activity) > 0;
  return hashing ? "" : "no device is hashing";
}

std::string Supervisor::Metrics() const {
  Exposition metrics;
  for (const v1::Report& report : outbox_.reports()) {
    const v1::DeviceInfo& device = outbox_.hello().devices(static_cast<int>(report.device()));
    metrics.Add(kHashesMetric, {{"worker", outbox_.hello().name()}, {"device", device.id()}},
                static_cast<double>(report.hashes()));
  }
  return metrics.Text();
}

}  // namespace adit
