#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/address.h"
#include "common/clock.h"

namespace adit {

// Reads what a TCP client sends first, answers, and hangs up, on a thread of its own.
class QuestionServer {
 public:
  static constexpr std::size_t kMaxQuestionBytes = 4096;
  static constexpr int kMaxClients = 32;
  static constexpr Seconds kPatience = 5s;

  using Answer = std::function<std::string(std::string_view question)>;

  // An error tells the operator to change `flag`.
  static StatusOr<std::unique_ptr<QuestionServer>> Start(const Address& address, std::string_view flag, Answer answer);
  virtual ~QuestionServer() = default;
};

}  // namespace adit
