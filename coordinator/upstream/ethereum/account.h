#pragma once

#include <string>
#include <string_view>

#include "common/status.h"
#include "kernels/erc918/job_template.h"

namespace adit::ethereum {

using erc918::Account;

// An address as a person types it. Mixed case is a checksum (EIP-55), and must hold.
StatusOr<Account> ParseAccount(std::string_view text);

// With its checksum.
std::string FormatAccount(const Account& account);

}  // namespace adit::ethereum
