#include "cli/farm_view.h"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/table.h"
#include "common/rate.h"
#include "common/text.h"
#include "coordinator/job.h"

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

Row DeviceRow(const v1::WorkerStatus& worker, const v1::DeviceStatus& device) {
  const auto count = [&](std::string_view result) { return CountOf(device.shares(), result); };
  return {worker.name(),
          device.id(),
          Printable(device.model(), 24),
          device.backend(),
          device.state(),
          FormatRate(device.hashes_per_second()),
          FormatRate(device.proven_hashes_per_second()),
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

  std::vector<Row> rows = {
      {"WORKER", "DEVICE", "MODEL", "BACK END", "STATE", "RATE", "PROVEN", "ACCEPTED", "LOST", "BAD"}};
  for (const v1::WorkerStatus& worker : farm.workers()) {
    for (const v1::DeviceStatus& device : worker.devices()) {
      rows.push_back(DeviceRow(worker, device));
      if (!device.fault().empty())
        line(fmt::format("{} of {} has failed: {}", device.id(), worker.name(), device.fault()));
    }
  }
  return text + "\n" + (rows.size() > 1 ? FormatTable(rows) : "No worker has joined.\n");
}

bool OutputIsTerminal() { return isatty(STDOUT_FILENO) == 1; }

void ShowLive(const std::string& view) {
  fmt::print("{}{}\n", OutputIsTerminal() ? "\x1b[H\x1b[J" : "", view);
  static_cast<void>(std::fflush(stdout));
}

}  // namespace adit::cli
