#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "common/address.h"
#include "io/event_loop.h"

namespace adit {

// Serves lines of text over TCP, on the event loop. A client that passes a bound, or stops reading, is dropped.
class LineServer {
 public:
  static constexpr std::size_t kMaxClients = 256;
  static constexpr std::size_t kMaxLineBytes = 16 << 10;

  using Client = std::uint64_t;
  struct Handlers {
    std::function<void(Client client)> on_open;
    std::function<void(Client client, std::string_view line)> on_line;
    std::function<void(Client client)> on_close;
  };

  // An error tells the operator to change `flag`.
  static StatusOr<std::unique_ptr<LineServer>> Start(EventLoop& loop, const Address& address, std::string_view flag,
                                                     Handlers handlers);
  virtual ~LineServer() = default;

  virtual const Address& address() const = 0;  // with the port that it got
  // Neither calls a handler before it returns.
  virtual void Send(Client client, std::string_view line) = 0;
  virtual void Close(Client client) = 0;
};

}  // namespace adit
