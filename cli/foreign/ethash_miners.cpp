#include "cli/foreign/ethash_miners.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

#include "common/address.h"
#include "common/bytes.h"
#include "kernels/algorithm.h"

namespace adit::cli {
namespace {

using enum ForeignFlag::Takes;

constexpr const char* kOneCoin =
    "Adit mines one coin at a time: leave out the second, or give it cards of its own with -d";
constexpr const char* kTuned = "kernels and launches are tuned at the start; see -i";
constexpr const char* kOneTable = "the table comes every 10 s; see --quiet, and `adit status`";
constexpr const char* kOwnApi = "Adit's status, as a page, JSON and metrics, is at --http";
constexpr const char* kLogFile = "the log goes to standard error: add 2>FILE";
constexpr const char* kNames = "names are looked up by the system, or by the proxy of --proxy socks5h://";
constexpr const char* kDatasets = "each card builds and checks its own datasets; --host-ramp spaces their starts";
constexpr const char* kLhr = "Adit does nothing about LHR: use a recent driver";
constexpr const char* kHeight = "`adit bench` takes a block's --height";

std::optional<std::string> AlgorithmOfCoin(const std::string& coin) {
  static const std::map<std::string, std::string> kCoins = {
      {"etc", "etchash"}, {"eth", "ethash"}, {"ethw", "ethash"}, {"rvn", "kawpow"}};
  const auto found = kCoins.find(absl::AsciiStrToLower(coin));
  return found == kCoins.end() ? std::nullopt : std::optional(found->second);
}

void TakeCoin(const std::string& name, const std::string& value, Translation& into) {
  if (absl::StrContains(value, '+')) return Refused(kOneCoin)(name, value, into);
  const std::optional<std::string> algorithm = AlgorithmOfCoin(value);
  if (!algorithm) return PassedOver("-a says what is mined")(name, value, into);
  into.implied_algorithm = *algorithm;
}

std::string PercentDecoded(const std::string& text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const Bytes byte = text[i] == '%' ? FromHex(text.substr(i + 1, 2)).value_or(Bytes()) : Bytes();
    decoded += byte.empty() ? text[i] : static_cast<char>(byte.front());
    i += 2 * byte.size();
  }
  return decoded;
}

// scheme://user[.worker][:password]@host:port[/more of the login], where backticks quote.
void TakeEthminerPool(const std::string& url, Translation& into) {
  const std::size_t start = url.find("://") + 3;
  const std::size_t at = url.rfind('@');
  if (url == "exit") return PassedOver("Adit tries its pools for as long as it runs")("-P exit", "", into);
  if (url.starts_with("http://")) return Is("--url")("", "getwork://" + url.substr(start), into);
  if (!url.starts_with("stratum") || at == std::string::npos || at < start) return Is("--url")("", url, into);
  std::pair<std::string, std::string> login;
  std::string* part = &login.first;
  for (bool quoted = false; const char letter : url.substr(start, at - start)) {
    if (letter == '`') {
      quoted = !quoted;
    } else if (letter == ':' && !quoted && part == &login.first) {
      part = &login.second;
    } else {
      *part += letter;
    }
  }
  const std::size_t path = std::min(url.find('/', at), url.size());
  into.options.insert(into.options.end(), {{"--url", url.substr(0, start) + url.substr(at + 1, path - at - 1)},
                                           {"--user", PercentDecoded(login.first + url.substr(path))},
                                           {"--pass", login.second.empty() ? "x" : PercentDecoded(login.second)}});
}

void TakeEthminerPools(const std::string& /*name*/, const std::string& urls, Translation& into) {
  if (into.implied_algorithm.empty()) into.implied_algorithm = "ethash";
  for (const absl::string_view url : absl::StrSplit(urls, ' ')) TakeEthminerPool(std::string(url), into);
}

ForeignFlag::Action Gives(const char* ours, const char* text) {
  return [=](const auto& name, const auto& /*value*/, Translation& into) { Is(ours)(name, text, into); };
}

void ListDevices(const std::string& name, const std::string& value, Translation& into) {
  Is("--devices")(name, absl::StrReplaceAll(value, {{" ", ","}}), into);
}

void TakeLolMinerDevices(const std::string& name, const std::string& value, Translation& into) {
  if (absl::EqualsIgnoreCase(value, "all")) return;
  if (absl::EqualsIgnoreCase(value, "nvidia")) return Is("--backend")(name, "cuda", into);
  if (absl::EqualsIgnoreCase(value, "amd"))
    return Refused("list the cards by the numbers of `adit devices`")(name, value, into);
  Is("--devices")(name, value, into);
}

void TakeTls(const std::string& name, const std::string& value, Translation& into) {
  bool on = absl::EqualsIgnoreCase(value, "on");
  if (!on && !absl::EqualsIgnoreCase(value, "off") && !absl::SimpleAtob(value, &on))
    return Refused("give on or off")(name, value, into);
  into.transports.emplace_back(on ? "ssl" : "");
}

void TakeDialect(const std::string& name, const std::string& value, Translation& into) {
  const bool is_proxy = absl::EqualsIgnoreCase(value, "ethproxy");
  if (!is_proxy && !absl::EqualsIgnoreCase(value, "ethv1")) return Refused("give ETHPROXY or ETHV1")(name, value, into);
  into.dialects.emplace_back(is_proxy ? "stratum1" : "stratum2");
}

void TakeSocks(const std::string& name, const std::string& value, Translation& into) {
  Is("--proxy")(name, "socks5h://" + value, into);
}

void Benchmark(const std::string& /*name*/, const std::string& algorithm, Translation& into) {
  into.command = "bench";
  into.implied_algorithm = algorithm;
}

void BenchmarkEthash(const std::string& name, const std::string& block, Translation& into) {
  Benchmark(name, "ethash", into);
  if (!block.empty()) Is("--height")(name, block, into);
}

// The value after the first of these flags that is there.
std::optional<std::string> ValueOf(const std::vector<std::string>& arguments,
                                   std::initializer_list<const char*> flags) {
  const auto flag = std::ranges::find_first_of(arguments, flags);
  if (flag == arguments.end()) return std::nullopt;
  return flag + 1 == arguments.end() ? "" : flag[1];
}

bool HasDataset(const std::optional<std::string>& name) {
  const StatusOr<const Algorithm*> algorithm = FindAlgorithm(name.value_or(""));
  return algorithm.ok() && (*algorithm)->chain != nullptr;
}

// One of theirs that Adit has under another name, or the one that is meant where there is none.
std::string OurScheme(const std::string& theirs) {
  static const std::map<std::string, std::string> kSchemes = {
      {"", "stratum+tcp"},         {"tcp", "stratum+tcp"},        {"stratum", "stratum+tcp"},
      {"stratums", "stratum+ssl"}, {"stratumss", "stratum+ssl"},  {"ssl", "stratum+ssl"},
      {"tls", "stratum+ssl"},      {"stratum+http", "solo+http"}, {"getwork", "solo+http"}};
  const auto found = kSchemes.find(theirs);
  return found == kSchemes.end() ? absl::StrReplaceAll(theirs, {{"+tls12", "+tls"}}) : found->second;
}

}  // namespace

Table TRexFlags() {
  return {{"--coin", kValue, TakeCoin},
          {"--worker", kValue, Is("--farm-name")},
          {"--temperature-limit", kValue, Is("--tstop")},
          {"--temperature-start", kValue, Is("--tstart")},
          {"--back-to-main-pool-sec", kValue, Is("--pool-retry")},
          {"--devices-info", kNothing, Runs("devices")},
          {"--benchmark-block", kValue, Is("--height")},
          {"--benchmark-epoch", kValue, PassedOver(kHeight)},
          {"--kernel --low-load", kValue, PassedOver(kTuned)},
          {"--extra-dag-epoch --gpu-init-mode --dag-build-mode", kValue, PassedOver(kDatasets)},
          {"--lhr-tune --lhr-autotune-mode --lhr-autotune-step-size --lhr-autotune-interval --lhr-low-power", kValue,
           PassedOver(kLhr)},
          {"--api-bind-http --api-key --api-webserver-cert --api-webserver-pkey", kValue, PassedOver(kOwnApi)},
          {"--api-https --api-read-only", kNothing, PassedOver(kOwnApi)},
          {"--hashrate-avr --sharerate-avr --gpu-report-interval --gpu-report-interval-s --temperature-color "
           "--temperature-color-mem",
           kValue, PassedOver(kOneTable)},
          {"--hide-date --no-new-block-info --no-nvml", kNothing, PassedOver(kOneTable)},
          {"--log-path", kValue, PassedOver(kLogFile)},
          {"--dns-https-server", kValue, PassedOver(kNames)},
          {"--no-sni", kNothing, PassedOver("TLS always names the pool; --proxy sends that by another way")},
          {"--no-hashrate-report", kNothing, PassedOver("the rate is reported only with --report-hashrate")},
          {"--validate-shares --send-stales", kNothing,
           PassedOver("each share is checked, and sent for as long as the pool holds its job")},
          {"--reconnect-on-fail-shares", kValue,
           PassedOver("a pool that rejects ten shares in a row is ranked last; give a second -o")},
          {"--keep-gpu-busy", kNothing, PassedOver("cards idle without a job; give a second -o")},
          {"--no-watchdog", kNothing, PassedOver("a card that fails always gets a new process; see --on-event")},
          {"--autoupdate", kNothing, PassedOver("Adit never updates itself: use your package manager")},
          {"--no-strict-ssl", kNothing,
           Refused("pin the pool's certificate with --tls-fingerprint, which the first error prints")},
          {"--dual-algo --dual-algo-mode --url2 --user2 --pass2 --worker2 --profit-per-mh", kValue, Refused(kOneCoin)},
          {"--nonce-start --nonce-range-size", kValue, Refused("`adit coordinator` divides the nonces among rigs")},
          {"--ab-indexing", kNothing, Refused("give -d the numbers of `adit devices`, which start at 0")},
          {"--fork-at", kValue, Refused("use `adit switch-pool` from a script")},
          {"--script-start --script-exit --script-epoch-change --script-crash --script-low-hash --watchdog-exit-mode "
           "--exit-on-high-power",
           kValue, Refused("use --on-event, or --power-cap")},
          {"--exit-on-cuda-error --exit-on-connection-lost", kNothing, Refused("use --on-event")},
          {"--pl --lock-cclock --mt --fan --cclock --mclock --cv --lock-cv", kValue, Refused(kCardSettings)}};
}

Table LolMinerFlags() {
  return {
      {"--tls", kValue, TakeTls},
      {"--ethstratum", kValue, TakeDialect},
      {"--socks5", kValue, TakeSocks},
      {"--list-devices", kNothing, Runs("devices")},
      {"--mode --keepfree", kValue, PassedOver(kTuned)},
      {"--dagdelay --enablezilcache --disable-dag-verify", kValues, PassedOver(kDatasets)},
      {"--benchepoch", kValue, PassedOver(kHeight)},
      {"--lhrv3boost --lhrtune --lhrwait", kValue, PassedOver(kLhr)},
      {"--apiport --apihost", kValue, PassedOver(kOwnApi)},
      {"--longstats --shortstats --statsformat --hstats --vstats --digits --timeprint --compactaccept --basecolor",
       kValues, PassedOver(kOneTable)},
      {"--nocolor", kValues, Sets("--no-color")},
      {"--log --logfile", kValues, PassedOver(kLogFile)},
      {"--dns-over-https", kValue, PassedOver(kNames)},
      {"--max-latency", kValue, PassedOver("a pool fails once it is slower than --pool-timeout")},
      {"--watchdog --singlethread", kValues, PassedOver("a card that fails always gets a new process; see --on-event")},
      {"--no-oc-reset", kValues, PassedOver(kCardSettings)},
      {"--watchdogscript", kValue, Refused("use --on-event")},
      {"--tmode", kValue, Refused("--tstop is of the core, and --tstop-memory of the memory")},
      {"--devicesbypcie", kValues, Refused("give -d whole PCI ids, as `adit devices` lists them")},
      {"--dualmode --dualpool --dualuser --dualpass --dualworker --dualtls --dualdevices --dualfactor", kValue,
       Refused(kOneCoin)},
      {"--cclk --coff --mclk --moff", kValue, Refused(kCardSettings)}};
}

Table EthminerFlags() {
  return {
      {"-U --cuda", kNothing, Gives("--backend", "cuda")},
      {"-G --opencl", kNothing, Gives("--backend", "opencl")},
      {"--cpu", kNothing, Gives("--backend", "cpu")},
      {"--cuda-devices --cu-devices --opencl-device --opencl-devices --cl-devices", kValues, ListDevices},
      {"--report-hr", kNothing, Sets("--report-hashrate")},
      {"--response-timeout", kValue, Is("--pool-timeout")},
      {"--retry-delay", kValue, Is("--pool-retry")},
      {"-Z --simulation -M", kValues, BenchmarkEthash},
      {"--farm-retries --failover-timeout --work-timeout", kValue, PassedOver("see --pool-timeout and --pool-retry")},
      {"--farm-recheck", kValue,
       PassedOver("a node is asked for work ten times a second if its URL starts with solo+, and else twice")},
      {"--cl-global-work --cl-local-work --cuda-grid-size --cu-grid-size --cuda-block-size --cu-block-size "
       "--cuda-schedule --cu-schedule --cuda-streams --cu-streams --cuda-parallel-hash --cu-parallel-hash",
       kValue, PassedOver(kTuned)},
      {"--cl-nobin --cl-noexit", kNothing, PassedOver(kTuned)},
      {"-L --dag-load-mode", kValue, PassedOver(kDatasets)},
      {"--ergodicity", kValue, PassedOver("`adit coordinator` divides the nonces among rigs")},
      {"--noeval", kNothing, PassedOver("each share is checked, away from the cards' own threads")},
      {"--display-interval --HWMON", kValue, PassedOver(kOneTable)},
      {"--verbosity", kValue, PassedOver("see --verbose and --protocol-dump")},
      {"--stdout", kNothing, PassedOver("the log goes to standard error: add 2>&1")},
      {"--api-port --api-password", kValue, PassedOver(kOwnApi)},
      {"--exit", kNothing, PassedOver("a card that fails always gets a new process; see --on-event")}};
}

Table ClashingFlagsOf(const std::vector<std::string>& arguments) {
  const std::string pool = ValueOf(arguments, {"--pool"}).value_or("");
  const bool has_url = ValueOf(arguments, {"-o", "--url"}).has_value();
  const bool has_dataset = HasDataset(ValueOf(arguments, {"-a", "--algo"}));
  if (absl::StrContains(ValueOf(arguments, {"-P"}).value_or(""), "://") ||
      (pool.starts_with("stratum") && absl::StrContains(pool, '@'))) {
    return {{"-P --pool", kValues, TakeEthminerPools},
            {"-R", kNothing, Sets("--report-hashrate")},
            {"-v", kValue, PassedOver("see --verbose and --protocol-dump")}};
  }
  if (has_dataset && (has_url || ValueOf(arguments, {"-B"}))) {
    return {{"-B", kNothing, Runs("bench")}, {"-l", kValue, PassedOver(kLogFile)}};
  }
  if (HasDataset(ValueOf(arguments, {"--benchmark"}))) return {{"--benchmark", kValue, Benchmark}};
  const bool has_coin = AlgorithmOfCoin(ValueOf(arguments, {"-c", "--coin"}).value_or("")).has_value();
  const bool p_is_a_pool =
      pool.empty() && ValueOf(arguments, {"-u", "--user"}) && Url::Parse(ValueOf(arguments, {"-p"}).value_or("")).ok();
  if (has_url || !(has_dataset || has_coin) || (pool.empty() && !p_is_a_pool)) return {};
  Table lolminer = {{"--devices", kValue, TakeLolMinerDevices}};
  if (p_is_a_pool) lolminer.push_back({"-p", kValue, Is("--url")});
  if (has_coin) lolminer.push_back({"-c", kValue, TakeCoin});
  return lolminer;
}

void FinishEthashMiners(Translation& translation) {
  auto& options = translation.options;
  const auto names_algorithm = [](const Translation::Option& each) {
    return each.flag.starts_with("-a") || each.flag.starts_with("--algo");
  };
  if (!translation.implied_algorithm.empty() && std::ranges::none_of(options, names_algorithm)) {
    options.push_back({"--algo", translation.implied_algorithm});
  }
  for (std::size_t pool = 0; auto& [flag, url] : options) {
    if (!url || (flag != "-o" && flag != "--url" && flag != "--pool")) continue;
    // The last one that is given holds for the remaining pools.
    const auto own = [index = pool++](const std::vector<std::string>& all) {
      return all.empty() ? "" : all[std::min(index, all.size() - 1)];
    };
    const std::size_t end = url->find("://");
    const std::string theirs = end == std::string::npos ? "" : absl::AsciiStrToLower(url->substr(0, end));
    const std::string dialect = own(translation.dialects);
    const std::string transport = own(translation.transports);
    if (theirs.empty() && dialect.empty() && transport.empty()) continue;
    std::string scheme = OurScheme(theirs);
    // A path names a wallet, so that server is a pool and not a node.
    if (scheme == "solo+http" && scheme != theirs && url->find('/', end + 3) < url->size() - 1) scheme = "http";
    if (!dialect.empty()) scheme = absl::StrReplaceAll(scheme, {{"stratum+", fmt::format("{}+", dialect)}});
    if (!transport.empty()) scheme = absl::StrReplaceAll(scheme, {{"+tcp", fmt::format("+{}", transport)}});
    url = fmt::format("{}://{}", scheme, url->substr(theirs.empty() ? 0 : end + 3));
  }
}

}  // namespace adit::cli
