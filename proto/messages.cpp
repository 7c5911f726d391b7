#include "proto/messages.h"

namespace adit {

v1::Position ToMessage(Position position) {
  v1::Position message;
  message.set_high(absl::Uint128High64(position));
  message.set_low(absl::Uint128Low64(position));
  return message;
}

Position FromMessage(const v1::Position& position) { return absl::MakeUint128(position.high(), position.low()); }

Uint256 TargetOf(const v1::Lease& lease) {
  Bytes bytes(lease.target().begin(), lease.target().end());
  bytes.resize(32);
  return Uint256::FromBigEndian(bytes);
}

bool ChangesJob(const v1::CoordinatorMessage& message) { return message.has_job() || message.has_idle(); }

void Coalesce(std::optional<v1::CoordinatorMessage>& waiting, const v1::CoordinatorMessage& next) {
  if (!waiting) waiting.emplace();
  if (ChangesJob(next)) {
    waiting->clear_change();
    waiting->clear_leases();
  }
  waiting->MergeFrom(next);
}

}  // namespace adit
