#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "common/address.h"
#include "io/event_loop.h"

namespace adit {

// Takes connections for a server that would stop listening for good once the process ran out of descriptors. It
// refuses new ones a little before that, which leaves some for the pool, the journal and the metrics.
class Acceptor {
 public:
  static constexpr int kSpareDescriptors = 64;

  using OnConnection = std::function<void(int listener, int connection)>;  // which is non-blocking, and now yours

  // An error tells the operator to change `flag`.
  static StatusOr<std::unique_ptr<Acceptor>> Start(EventLoop& loop, const Address& address, std::string_view flag,
                                                   OnConnection on_connection);
  virtual ~Acceptor() = default;

  virtual const Address& address() const = 0;  // with the port that it got
  virtual std::string problem() const = 0;     // empty unless it has refused some lately
};

// As far as the process may. Gives the limit.
int RaiseDescriptorLimit();

}  // namespace adit
