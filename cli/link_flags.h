// The links between coordinator, workers and operator.
#pragma once

#include <memory>
#include <string>

#include "cli/command.h"
#include "proto/control_client.h"

namespace adit::cli {

inline constexpr std::uint16_t kFarmPort = 7918;

class LinkOptions {
 public:
  Flags flags();
  // Null for plain text, where that is allowed for all these addresses.
  StatusOr<std::shared_ptr<Credentials>> Open(const std::vector<Address>& addresses) const;
  std::vector<std::string> AsArguments() const;

 private:
  std::string credentials_;
  bool insecure_ = false;
};

StatusOr<Address> CoordinatorAddress(const std::string& text);

// For the operator's commands.
class ControlOptions {
 public:
  Flags flags();
  StatusOr<ControlClient> Open() const;

 private:
  Address coordinator_{"127.0.0.1", kFarmPort};
  LinkOptions link_;
};

}  // namespace adit::cli
