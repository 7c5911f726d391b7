#include "worker/host/host.h"

#include <utility>

#include "proto/messages.h"
#include "worker/device/assignment.h"

namespace adit {

Host::Host(HostEffects& effects, v1::Hello hello, const CareSettings& settings)
    : shared_{settings, effects, Outbox(std::move(hello))} {
  shared_.job.mutable_idle();
  for (int index = 0; index < outbox().hello().devices_size(); ++index) devices_.emplace_back(shared_, index);
}

void Host::OnCoordinatorMessage(const v1::CoordinatorMessage& message, Instant now) {
  if (message.has_job()) {
    *shared_.job.mutable_job() = message.job();
    shared_.work = TemplateOf(message.job()).value_or(nullptr);  // the devices will say what is wrong with it
  }
  if (message.has_idle()) {
    shared_.job.mutable_idle();
    shared_.work.reset();
  }
  for (DeviceKeeper& each : devices_) each.OnCoordinatorMessage(message, now);
  outbox().Acknowledge(message.acknowledged());
}

void Host::Tick(Instant now) {
  constexpr Seconds kLongestTick = 1s;
  const Seconds passed = std::min(now - std::exchange(ticked_at_, now).value_or(now), kLongestTick);
  for (DeviceKeeper& each : devices_) each.Tick(outbox().has_room() ? passed : 0s, now);
  if (now < report_at_) return;
  report_at_ = now + kReportPeriod - kTick / 2;
  for (DeviceKeeper& each : devices_) each.Publish();
  outbox().Hurry();
}

void Host::Leave(Instant now) {
  for (DeviceKeeper& each : devices_) each.Retire(now);
  outbox().SayGoodbye();
}

}  // namespace adit
