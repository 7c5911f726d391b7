#include "cli/foreign/table.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "cli/foreign/ethash_miners.h"

namespace adit::cli {
namespace {

using enum ForeignFlag::Takes;

void SplitLogin(const std::string& name, const std::string& value, Translation& into) {
  const std::size_t colon = value.find(':');
  if (colon == std::string::npos) return into.refused.push_back(name + ": write it as USER:PASSWORD");
  into.options.insert(into.options.end(), {{"--user", value.substr(0, colon)}, {"--pass", value.substr(colon + 1)}});
}

void CountThreads(const std::string& name, const std::string& value, Translation& into) {
  into.options.push_back({"--threads", value});
  into.passed_over.push_back(name + " for GPUs: it counts only the CPU's threads; choose cards with -d");
}

// SoliditySHA3Miner writes its monitor's address as a URL.
void BindMonitor(const std::string& /*name*/, const std::string& value, Translation& into) {
  const std::string address = value.starts_with("http://") ? value.substr(7) : value;
  into.options.push_back({"--api-bind", address.substr(0, address.find('/'))});
}

Table Ccminer() {
  return {{"-O --userpass", kValue, SplitLogin},
          {"-x", kValue, Is("--proxy")},
          {"--cert", kValue, Is("--tls-ca")},
          {"-R --retry-pause", kValue, Is("--pool-retry")},
          {"-T --timeout", kValue, Is("--pool-timeout")},
          {"--max-temp", kValue, Is("--tstop")},
          {"--resume-temp", kValue, Is("--tstart")},
          {"-t", kValue, CountThreads},
          {"-P --protocol", kNothing, Sets("--protocol-dump")},
          {"-D --debug", kNothing, Sets("--verbose")},
          {"-n --ndevs", kNothing, Runs("devices")},
          {"--benchmark", kNothing, Runs("bench")},
          {"-r --retries", kValue, PassedOver("Adit tries its pools for as long as it runs; see --pool-retry")},
          {"-s --scantime --pool-scantime", kValue, PassedOver("new work is taken up at once")},
          {"-N --statsavg", kValue, PassedOver("rates are shown over 10 s, 60 s and 15 minutes")},
          {"--max-log-rate", kValue, PassedOver("the table comes every 10 s; --quiet stops it")},
          {"--cuda-schedule -l --launch-config", kValue, PassedOver("launches are tuned at the start; see -i")},
          {"--cpu-priority --cpu-affinity", kValue, PassedOver("use nice or taskset")},
          {"--pool-name", kValue, PassedOver("a pool goes by its URL")},
          {"--no-autotune", kNothing, PassedOver("launches are tuned at the start; see -i")},
          {"--pool-disabled", kValue, Refused("leave that pool's -o out")},
          {"--no-gbt --no-longpoll --no-stratum", kNothing, PassedOver("the URL says which protocol is spoken")},
          {"--submit-stale", kNothing, PassedOver("a share is sent for as long as the pool holds its job")},
          {"--show-diff --hide-diff", kNothing, PassedOver("`adit shares` lists the work of each share")},
          {"-S --syslog", kNothing, PassedOver("the log goes to standard error, from where systemd keeps it")},
          {"--syslog-prefix", kValue, PassedOver("the log goes to standard error, from where systemd keeps it")},
          {"-B --background", kNothing, Refused("Adit stays in the foreground: use its systemd unit, adit-mine")},
          {"--cputest", kNothing, Refused("use `adit check`, or `adit hash`")},
          {"--shares-limit --pool-shares-limit", kValue, Refused("use --time-limit")},
          {"--pool-time-limit --pool-algo", kValue,
           Refused("a further pool is a fallback; `adit switch-pool` changes pool and coin")},
          {"--max-diff --max-rate --resume-diff --resume-rate --pool-max-diff --pool-max-rate", kValue,
           Refused("use --schedule, or `adit pause` from a script")},
          {"-f --diff --diff-factor -m --diff-multiplier", kValue,
           Refused("shares are as hard as the pool says; --difficulty asks it for another")},
          {"--api-remote --api-mcast", kNothing,
           Refused("steer with `adit pause` and `adit switch-pool`, and watch through --http")},
          {"--api-allow --api-groups --api-mcast-addr --api-mcast-code --api-mcast-port --api-mcast-des", kValue,
           Refused("--api-bind serves only this host; use --http for others")},
          {"--gpu-clock --mem-clock --pstate --plimit --tlimit --led", kValue, Refused(kCardSettings)},
          {"--keep-clocks", kNothing, PassedOver(kCardSettings)}};
}

// Its flags are written NAME=VALUE. Those that depend on each other are in solidity.cpp.
Table SolidityMiner() {
  return {{"minerJsonAPI minerCcminerAPI", kValue, BindMonitor},
          {"overrideMaxTarget", kValue, Is("--max-target")},
          {"customDifficulty", kValue, Is("--difficulty")},
          {"kingAddress", kValue, Is("--king")},
          {"contract contractAddress", kValue, Is("--contract")},
          {"gasApiMax", kValue, Is("--max-gas-price")},
          {"cudaDevice amdDevice", kValue, Is("--devices")},
          {"cudaIntensity amdIntensity", kValue, Is("--intensity")},
          {"listCudaDevices listAmdDevices", kNothing, Runs("devices")},
          {"intelIntensity", kValue, PassedOver("launches are tuned at the start; see -i")},
          {"cpuAffinity", kValue, PassedOver("use taskset, and --threads")},
          {"maxScanRetry pauseOnFailedScans networkUpdateInterval slaveUpdateInterval", kValue,
           PassedOver("new work is taken up at once, and cards idle without it; see --pool-timeout")},
          {"hashrateUpdateInterval", kValue, PassedOver("the table comes every 10 s; --quiet stops it")},
          {"submitStale", kValue, PassedOver("a share is sent for as long as the pool holds its job")},
          {"abiFile", kValue, PassedOver("no ABI is needed; for an unusual token see --mint-form and --mint-selector")},
          {"gasToMine gasLimit gasApiURL gasApiPath gasApiMultiplier gasApiOffset", kValue,
           PassedOver("gas is priced and estimated by the node, up to --max-gas-price")},
          {"logFile isLogFile", kValue, PassedOver("the log goes to standard error: add 2>FILE")},
          {"devFee", kValue, PassedOver("Adit takes no fee")},
          {"privateKey", kValue,
           Refused("Adit takes no bare key: put it in a file, as `cast wallet import` does, for --keystore")},
          {"masterMode", kValue, Refused("the master is `adit coordinator --listen HOST:PORT`")},
          {"masterURL", kValue, Refused("a slave is `adit worker --coordinator HOST:PORT`")}};
}

}  // namespace

ForeignFlag::Action Is(const char* ours) {
  return [ours](const auto& /*name*/, const std::string& value, Translation& into) {
    into.options.push_back({ours, value});
  };
}

ForeignFlag::Action Sets(const char* ours) {
  return [ours](const auto& /*name*/, const auto& /*value*/, Translation& into) { into.options.push_back({ours}); };
}

ForeignFlag::Action Runs(const char* command) {
  return [command](const auto& /*name*/, const auto& /*value*/, Translation& into) { into.command = command; };
}

ForeignFlag::Action PassedOver(const char* why) {
  return [why](const std::string& name, const auto& /*value*/, Translation& into) {
    into.passed_over.push_back(fmt::format("{}: {}", name, why));
  };
}

ForeignFlag::Action Refused(const char* instead) {
  return [instead](const std::string& name, const auto& /*value*/, Translation& into) {
    into.refused.push_back(fmt::format("{}: {}", name, instead));
  };
}

const ForeignFlag* FlagIn(const Table& table, std::string_view name) {
  const auto found = std::ranges::find_if(table, [name](const ForeignFlag& flag) {
    return std::ranges::count(std::vector<std::string>(absl::StrSplit(flag.names, ' ')), name) > 0;
  });
  return found == table.end() ? nullptr : &*found;
}

const ForeignFlag* ForeignFlagNamed(std::string_view name) {
  static const std::vector<Table> kTables = {Ccminer(), SolidityMiner(), TRexFlags(), LolMinerFlags(), EthminerFlags()};
  for (const Table& table : kTables) {
    if (const ForeignFlag* const flag = FlagIn(table, name)) return flag;
  }
  return nullptr;
}

}  // namespace adit::cli
