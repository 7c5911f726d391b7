#pragma once

#include <functional>
#include <memory>
#include <string>

#include "adit/v1/control.pb.h"
#include "adit/v1/farm.pb.h"
#include "common/address.h"
#include "coordinator/farm/roster.h"
#include "io/event_loop.h"

namespace adit {

// Serves farm.proto and control.proto, on the event loop. Destroy it only once the loop has ended.
class RpcServer {
 public:
  static constexpr int kMaxWaitingLeases = 1024;  // a worker that lets more pile up unread is cut off

  struct Handlers {
    std::function<void(StreamId stream, std::string address)> on_open;
    std::function<void(StreamId stream, const v1::WorkerMessage& message)> on_message;
    std::function<void(StreamId stream)> on_close;
    std::function<v1::FarmStatus()> status;
  };

  static StatusOr<std::unique_ptr<RpcServer>> Start(EventLoop& loop, const Address& address, Handlers handlers);
  virtual ~RpcServer() = default;

  virtual const Address& address() const = 0;  // with the port that it got
  // Never waits. What a slow reader has yet to take is folded into one message.
  virtual void Send(StreamId stream, const v1::CoordinatorMessage& message) = 0;
  virtual void Close(StreamId stream, const Status& why) = 0;
};

}  // namespace adit
