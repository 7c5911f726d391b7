#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"
#include "coordinator/coordinator.h"
#include "io/question_server.h"

namespace adit::cli {

// Ports for the monitors that were written for other miners.
class MonitorOptions {
 public:
  Flag flag();
  StatusOr<std::vector<std::unique_ptr<QuestionServer>>> Open(Coordinator& coordinator) const;

 private:
  Status Add(const std::string& text);

  std::vector<Address> addresses_;
};

}  // namespace adit::cli
