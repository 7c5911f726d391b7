#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "adit/v1/farm.pb.h"
#include "common/address.h"
#include "io/event_loop.h"
#include "worker/outbox.h"

namespace adit {

// Keeps a stream open to one of the coordinators, trying each in turn for as long as it takes. Destroy it only once
// the loop has ended.
class CoordinatorLink {
 public:
  using OnMessage = std::function<void(const v1::CoordinatorMessage& message)>;

  static std::unique_ptr<CoordinatorLink> Start(EventLoop& loop, std::vector<Address> coordinators, Outbox& outbox,
                                                OnMessage on_message);
  virtual ~CoordinatorLink() = default;

  virtual bool is_connected() const = 0;
  virtual void Flush() = 0;  // the outbox has news
};

}  // namespace adit
