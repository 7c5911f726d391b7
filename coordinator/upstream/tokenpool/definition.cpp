// The pools of ERC-918 tokens.
#include <absl/strings/ascii.h>

#include <algorithm>

#include "coordinator/upstream/ethereum/account.h"
#include "coordinator/upstream/tokenpool/sessions.h"

namespace adit::tokenpool {
namespace {

// Pools take any text for an address, and would credit a mistyped one.
Status Check(const UpstreamSettings& settings, const Pool& pool) {
  if (!settings.difficulty.empty() && !std::ranges::all_of(settings.difficulty, absl::ascii_isdigit)) {
    return Invalid("an ERC-918 pool takes whole difficulties: round --difficulty");
  }
  if (pool.user.empty()) return Invalid("no wallet: give your Ethereum address with -u");
  return ethereum::ParseAccount(pool.user).status();
}

std::unique_ptr<Session> Open(const Session::Context& context) {
  return context.pool.url.scheme.starts_with("http") ? OpenHttp(context) : OpenTcp(context);
}

}  // namespace

const Protocol& Definition() {
  static const Protocol protocol = {.algorithms = {"erc918"},
                                    .schemes = {"http", "https", "stratum+tcp"},
                                    .is_usual = true,
                                    .check = Check,
                                    .open = Open};
  return protocol;
}

}  // namespace adit::tokenpool
