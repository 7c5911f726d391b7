#include "cli/farm_view.h"

#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "cli/table.h"
#include "common/rate.h"
#include "common/text.h"
#include "coordinator/job.h"
#include "coordinator/usage.h"

namespace adit::cli {
namespace {

using Counts = google::protobuf::Map<std::string, double>;

double CountOf(const Counts& shares, std::string_view result) {
  const auto found = shares.find(std::string(result));
  return found == shares.end() ? 0 : found->second;
}

std::string Uptime(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string ProvenRate(const v1::DeviceStatus& device) {
  const double rate = device.proven_hashes_per_second();
  return FormatRate(rate) +
         (rate > 0 ? fmt::format(" +-{:.1f}%", 50 * (device.proven_high() - device.proven_low()) / rate) : "");
}

// Where the devices' time has gone, and what accepted work has cost.
std::string LedgerLine(const v1::FarmStatus& farm) {
  std::map<std::string, double> by_state;
  double seconds = 0;
  double joules = 0;
  double metered_work = 0;
  for (const v1::WorkerStatus& worker : farm.workers()) {
    for (const v1::DeviceStatus& device : worker.devices()) {
      for (const auto& [state, time] : device.seconds()) by_state[state] += time;
      for (const auto& [state, time] : device.seconds()) seconds += time;
      joules += device.sensors().energy_joules();
      metered_work += device.sensors().has_energy_joules() ? device.accepted_hashes() : 0;
    }
  }
  std::vector<std::string> parts;
  for (const std::string_view state : kDeviceStateNames) {
    const double percent = 100 * by_state[std::string(state)] / seconds;
    if (percent >= 0.05) parts.push_back(fmt::format("{:.1f}% {}", percent, state));
  }
  const std::string cost =
      metered_work > 0 ? fmt::format("; {:.4g} J per accepted GH", joules / metered_work * 1e9) : "";
  return fmt::format("time: {}{}\n", fmt::join(parts, ", "), cost);
}

Row DeviceRow(const v1::WorkerStatus& worker, const v1::DeviceStatus& device) {
  const auto count = [&](std::string_view result) { return CountOf(device.shares(), result); };
  const v1::Sensors& sensors = device.sensors();
  return {worker.name(),
          device.id(),
          Printable(device.model(), 24),
          device.backend(),
          device.state(),
          FormatRate(device.hashes_per_second()),
          ProvenRate(device),
          sensors.has_temperature_celsius() ? fmt::format("{:.0f} C", sensors.temperature_celsius()) : "-",
          sensors.has_power_watts() ? fmt::format("{:.0f} W", sensors.power_watts()) : "-",
          fmt::format("{:.0f}", count("accepted")),
          fmt::format("{:.0f}", count("stale") + count("unknown")),
          fmt::format("{:.0f}", count("rejected") + count("duplicate") + count("invalid"))};
}

}  // namespace

std::string FarmSummary(const v1::FarmStatus& farm) {
  std::vector<std::string> shares;
  for (const std::string_view result : kOutcomeNames) {
    const double count = CountOf(farm.shares(), result);
    if (count > 0 || shares.size() < 2) shares.push_back(fmt::format("{:.0f} {}", count, result));
  }
  return fmt::format("{}: {} ({} proven); shares: {}", Printable(farm.algorithm()),
                     FormatRate(farm.hashes_per_second()), FormatRate(farm.proven_hashes_per_second()),
                     fmt::join(shares, ", "));
}

std::string FarmTable(const v1::FarmStatus& farm) {
  std::string text = fmt::format("{}; up {}\n", FarmSummary(farm), Uptime(farm.uptime_seconds()));
  const auto line = [&text](const std::string& said) { text += Printable(said, 1000) + "\n"; };
  for (const v1::UpstreamStatus& pool : farm.upstreams()) {
    line(fmt::format("{}: {}{}{}", pool.url(), pool.state(), pool.problem().empty() ? "" : ": ", pool.problem()));
  }
  for (const std::string& warning : farm.warnings()) line("warning: " + warning);
  if (!farm.journal_problem().empty()) line("the journal has trouble: " + farm.journal_problem());
  if (farm.paused()) line("the farm is paused: `adit resume` starts it");

  std::vector<Row> rows = {
      {"WORKER", "DEVICE", "MODEL", "BACK END", "STATE", "RATE", "PROVEN", "HEAT", "POWER", "ACCEPTED", "LOST", "BAD"}};
  for (const v1::WorkerStatus& worker : farm.workers()) {
    for (const v1::DeviceStatus& device : worker.devices()) {
      rows.push_back(DeviceRow(worker, device));
      const std::string card = fmt::format("{} of {}", device.id(), worker.name());
      if (!device.fault().empty()) line(fmt::format("{} ({}): {}", card, device.state(), device.fault()));
      if (device.standing() != "good")
        line(fmt::format("{} ({}): {}", card, device.standing(), device.standing_reason()));
    }
  }
  return text + "\n" + (rows.size() > 1 ? FormatTable(rows) + LedgerLine(farm) : "No worker has joined.\n");
}

bool OutputIsTerminal() { return isatty(STDOUT_FILENO) == 1; }

void ShowLive(const std::string& view) {
  fmt::print("{}{}\n", OutputIsTerminal() ? "\x1b[H\x1b[J" : "", view);
  static_cast<void>(std::fflush(stdout));
}

}  // namespace adit::cli
