#include "proto/completions.h"

#include <grpcpp/completion_queue.h>

namespace adit {

Completions::Completions(EventLoop& loop) : Completions(loop, std::make_unique<grpc::CompletionQueue>()) {}

Completions::Completions(EventLoop& loop, std::unique_ptr<grpc::CompletionQueue> queue)
    : queue_(std::move(queue)), poller_([this, &loop] {
        void* tag = nullptr;
        bool ok = false;
        while (queue_->Next(&tag, &ok)) loop.Post([this, tag, ok] { (*handlers_.extract(tag).mapped())(ok); });
      }) {}

Completions::~Completions() {
  queue_->Shutdown();
  poller_.join();
}

void* Completions::Tag(Handler handler) {
  auto owned = std::make_unique<Handler>(std::move(handler));
  void* const tag = owned.get();
  handlers_.emplace(tag, std::move(owned));
  return tag;
}

}  // namespace adit
