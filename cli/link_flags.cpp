#include "cli/link_flags.h"

namespace adit::cli {

Flags LinkOptions::flags() {
  return {{"--credentials", "FILE",
           "For mutual TLS: a file from `adit init`, or a folder with tls.key, tls.crt and ca.crt", Into(credentials_)},
          Switch("--insecure", "Allow plain text off loopback, on a network that you trust", insecure_)};
}

StatusOr<std::shared_ptr<Credentials>> LinkOptions::Open(const std::vector<Address>& addresses) const {
  if (!credentials_.empty()) return Credentials::Open(credentials_);
  const auto exposed = std::ranges::find_if_not(addresses, &Address::IsLoopback);
  if (insecure_ || exposed == addresses.end()) return nullptr;
  return Invalid(
      "{} is not loopback, so the link would be open to that network: give --credentials from `adit init`, "
      "or --insecure if you trust it",
      exposed->ToString());
}

std::vector<std::string> LinkOptions::AsArguments() const {
  return {credentials_.empty() ? "--insecure" : "--credentials=" + credentials_};
}

StatusOr<Address> CoordinatorAddress(const std::string& text) { return Address::Parse(text, kFarmPort); }

Flags ControlOptions::flags() {
  return Joined({{{"--coordinator", "HOST:PORT", fmt::format("The farm's (default: 127.0.0.1:{})", kFarmPort),
                   Into(coordinator_, CoordinatorAddress)}},
                 link_.flags()});
}

StatusOr<ControlClient> ControlOptions::Open() const {
  ADIT_ASSIGN(auto credentials, link_.Open({coordinator_}));
  return ControlClient{coordinator_, std::move(credentials)};
}

}  // namespace adit::cli
