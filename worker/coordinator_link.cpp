#include "worker/coordinator_link.h"

#include <grpcpp/channel.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "adit/v1/farm.grpc.pb.h"
#include "common/random.h"
#include "proto/channel.h"
#include "proto/completions.h"

namespace adit {
namespace {

class Link final : public CoordinatorLink {
 public:
  Link(EventLoop& loop, std::vector<Address> coordinators, Outbox& outbox, OnMessage on_message)
      : loop_(loop),
        coordinators_(std::move(coordinators)),
        problems_(coordinators_.size()),
        outbox_(outbox),
        on_message_(std::move(on_message)),
        completions_(loop, std::make_unique<grpc::CompletionQueue>()) {
    Connect();
  }

  ~Link() override {
    if (stream_) stream_->context.TryCancel();
  }

  bool is_connected() const override { return stream_ && stream_->heard; }

  void Flush() override {
    if (!stream_ || !stream_->writable) return;
    const std::optional<v1::WorkerMessage> message = outbox_.Take();
    if (!message) return;
    stream_->writable = false;
    stream_->pipe->Write(*message, completions_.Tag([this, stream = stream_](bool ok) {
      stream->writable = ok;  // a broken stream takes no more, and its read will say so
      Flush();
    }));
  }

 private:
  struct Stream {
    std::unique_ptr<v1::Farm::Stub> stub;
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::WorkerMessage, v1::CoordinatorMessage>> pipe;
    v1::CoordinatorMessage incoming;
    grpc::Status ending;
    bool writable = false;
    bool heard = false;
  };

  void Connect() {
    stream_ = std::make_shared<Stream>();
    stream_->stub = v1::Farm::NewStub(OpenChannel(coordinators_[current_]));
    stream_->pipe = stream_->stub->PrepareAsyncMine(&stream_->context, completions_.queue());
    stream_->pipe->StartCall(completions_.Tag([this, stream = stream_](bool ok) {
      if (!ok) return End();
      stream->writable = true;
      outbox_.Rewind();
      Flush();
      Read();
    }));
  }

  void Read() {
    stream_->pipe->Read(&stream_->incoming, completions_.Tag([this, stream = stream_](bool ok) {
      if (!ok) return End();
      on_message_(stream->incoming);
      if (!std::exchange(stream->heard, true)) {
        spdlog::info("connected to the coordinator at {}", coordinators_[current_].ToString());
        problems_[current_].clear();
        backoff_.Reset();
      }
      Read();
    }));
  }

  void End() {
    const std::shared_ptr<Stream> stream = std::exchange(stream_, nullptr);
    stream->pipe->Finish(&stream->ending, completions_.Tag([this, stream](bool /*ok*/) {
      Retry(stream->ending.ok() ? "it closed the stream" : CauseOf(stream->ending));
    }));
  }

  void Retry(const std::string& problem) {
    if (std::exchange(problems_[current_], problem) != problem) {
      spdlog::warn("no link to the coordinator at {}, which will be tried again: {}",
                   coordinators_[current_].ToString(), problem);
    }
    current_ = (current_ + 1) % coordinators_.size();
    const double jitter = 0.5 + static_cast<double>(SystemRandom()) * 0x1p-64;  // lest a whole farm knock at once
    retry_ = loop_.After(jitter * backoff_.Next(), [this] { Connect(); });
  }

  EventLoop& loop_;
  const std::vector<Address> coordinators_;
  std::vector<std::string> problems_;  // each is logged once
  std::size_t current_ = 0;
  Outbox& outbox_;
  const OnMessage on_message_;
  Completions completions_;
  std::shared_ptr<Stream> stream_;
  Backoff backoff_{250ms, 1s};
  Subscription retry_;
};

}  // namespace

std::unique_ptr<CoordinatorLink> CoordinatorLink::Start(EventLoop& loop, std::vector<Address> coordinators,
                                                        Outbox& outbox, OnMessage on_message) {
  return std::make_unique<Link>(loop, std::move(coordinators), outbox, std::move(on_message));
}

}  // namespace adit
