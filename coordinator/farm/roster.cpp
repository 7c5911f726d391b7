#include "coordinator/farm/roster.h"

#include <set>

#include "common/text.h"
#include "proto/messages.h"

namespace adit {
namespace {

constexpr std::size_t kMaxLabelBytes = 128;

// Field by field, so that nothing else in the message is kept.
v1::DeviceInfo Cleaned(const v1::DeviceInfo& sent) {
  v1::DeviceInfo info;
  info.set_id(Printable(sent.id(), kMaxLabelBytes));
  info.set_backend(Printable(sent.backend(), kMaxLabelBytes));
  info.set_model(Printable(sent.model(), kMaxLabelBytes));
  info.set_uuid(Printable(sent.uuid(), kMaxLabelBytes));
  info.set_pci(Printable(sent.pci(), kMaxLabelBytes));
  return info;
}

Status Validate(const v1::Hello& hello) {
  if (hello.protocol() != kProtocolVersion) {
    return Invalid("the worker speaks protocol {} and the coordinator {}: upgrade the older", hello.protocol(),
                   kProtocolVersion);
  }
  if (hello.name().empty() || hello.name().size() > kMaxNameBytes) {
    return Invalid("a worker's name must have 1 to {} bytes: set --name", kMaxNameBytes);
  }
  if (hello.devices_size() > kMaxDevicesPerWorker) {
    return Invalid("a worker may have {} devices: split them with -d", kMaxDevicesPerWorker);
  }
  std::set<std::string> ids;
  for (const v1::DeviceInfo& device : hello.devices()) {
    if (device.id().empty() || !ids.insert(Cleaned(device).id()).second) {
      return Invalid("each device of a worker needs an id of its own");
    }
  }
  return OkStatus();
}

}  // namespace

StatusOr<WorkerRecord*> Roster::Admit(const v1::Hello& hello, Instant now) {
  ADIT_TRY(Validate(hello));
  if (WorkerRecord* known = Find(hello.instance())) {
    if (std::ssize(known->devices) == hello.devices_size()) return known;
    return Invalid("the worker came back with other devices: restart it");
  }
  const std::string name = FreeName(Printable(hello.name(), kMaxNameBytes));
  if (workers_.size() >= kMaxWorkers || device_count_ + hello.devices_size() > kMaxDevices) {
    return Failure("the coordinator is full, at {} workers or {} devices: start another", kMaxWorkers, kMaxDevices);
  }
  WorkerRecord& worker = workers_[name];
  worker = {.instance = hello.instance(), .name = name, .version = Printable(hello.version(), kMaxLabelBytes)};
  for (const v1::DeviceInfo& info : hello.devices()) {
    worker.devices.push_back({.info = Cleaned(info), .reported_at = now, .ledger = Ledger(now)});
  }
  device_count_ += worker.devices.size();
  return by_instance_[worker.instance] = &worker;
}

WorkerRecord* Roster::Find(std::uint64_t instance) {
  const auto found = by_instance_.find(instance);
  return found == by_instance_.end() ? nullptr : found->second;
}

void Roster::ForgetLongGone(Instant now) {
  for (auto each = workers_.begin(); each != workers_.end();) {
    const bool long_gone = !each->second.stream && now - each->second.left_at > kKeptOffline;
    each = long_gone ? Forget(each) : std::next(each);
  }
}

// A worker that was restarted takes its name back. Rigs cloned from one image all mine, as "rig", "rig#2" and so on.
std::string Roster::FreeName(const std::string& wanted) {
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? wanted : fmt::format("{}#{}", wanted, number);
    const auto holder = workers_.find(name);
    if (holder != workers_.end() && holder->second.stream) continue;
    if (holder != workers_.end()) Forget(holder);
    return name;
  }
}

Roster::Workers::iterator Roster::Forget(Workers::iterator worker) {
  device_count_ -= worker->second.devices.size();
  by_instance_.erase(worker->second.instance);
  return workers_.erase(worker);
}

}  // namespace adit
