#include "coordinator/rpc/server.h"

#include <absl/strings/str_replace.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <unordered_map>

#include "adit/v1/control.grpc.pb.h"
#include "adit/v1/farm.grpc.pb.h"
#include "io/listen.h"
#include "proto/channel.h"
#include "proto/completions.h"
#include "proto/messages.h"

namespace adit {
namespace {

// gRPC writes "ipv6:%5B::1%5D:4000".
std::string AddressOf(const grpc::ServerContext& context) {
  const std::string peer = context.peer();
  return absl::StrReplaceAll(peer.substr(peer.find(':') + 1), {{"%5B", "["}, {"%5D", "]"}});
}

class Server final : public RpcServer {
 public:
  Server(EventLoop& loop, Address address, Handlers handlers)
      : address_(std::move(address)), handlers_(std::move(handlers)) {
    grpc::ServerBuilder builder;
    int port = 0;
    ListenOn(address_, builder, port);
    builder.RegisterService(&farm_).RegisterService(&control_);
    std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
    queue_ = queue.get();
    server_ = builder.BuildAndStart();
    completions_.emplace(loop, std::move(queue));
    if (!server_) return;
    address_.port = static_cast<std::uint16_t>(port);
    AcceptWorker();
    AcceptStatusCall();
  }

  ~Server() override {
    if (server_) server_->Shutdown(std::chrono::system_clock::now());
    streams_.clear();
  }

  bool is_listening() const { return server_ != nullptr; }
  const Address& address() const override { return address_; }

  void Send(StreamId id, const v1::CoordinatorMessage& message) override {
    const std::shared_ptr<Stream>& stream = streams_.at(id);
    Coalesce(stream->waiting, message);
    if (stream->waiting->leases_size() > kMaxWaitingLeases) return stream->context.TryCancel();
    Write(stream);
  }

  void Close(StreamId id, const Status& why) override {
    const std::shared_ptr<Stream> stream = std::move(streams_.extract(id).mapped());
    stream->waiting.reset();
    if (stream->writing) return stream->context.TryCancel();
    const grpc::Status status(static_cast<grpc::StatusCode>(why.code()), Reason(why));  // the two share their codes
    stream->pipe.Finish(status, completions_->Tag([stream](bool /*ok*/) {}));
  }

 private:
  struct Stream {
    grpc::ServerContext context;
    grpc::ServerAsyncReaderWriter<v1::CoordinatorMessage, v1::WorkerMessage> pipe{&context};
    std::optional<v1::CoordinatorMessage> waiting;
    bool writing = false;
  };

  struct StatusCall {
    grpc::ServerContext context;
    v1::GetStatusRequest request;
    grpc::ServerAsyncResponseWriter<v1::FarmStatus> writer{&context};
  };

  void AcceptWorker() {
    const auto stream = std::make_shared<Stream>();
    farm_.RequestMine(&stream->context, &stream->pipe, queue_, queue_, completions_->Tag([this, stream](bool ok) {
      if (!ok) return;
      AcceptWorker();
      streams_[++last_id_] = stream;
      handlers_.on_open(last_id_, AddressOf(stream->context));
      Read(last_id_, stream);
    }));
  }

  // The next read starts only when this message is dealt with, so no worker can queue up work here.
  void Read(StreamId id, const std::shared_ptr<Stream>& stream) {
    const auto message = std::make_shared<v1::WorkerMessage>();
    stream->pipe.Read(message.get(), completions_->Tag([this, id, stream, message](bool ok) {
      if (!streams_.contains(id)) return;
      if (!ok) {
        Close(id, OkStatus());
        return handlers_.on_close(id);
      }
      handlers_.on_message(id, *message);
      if (streams_.contains(id)) Read(id, stream);
    }));
  }

  void Write(const std::shared_ptr<Stream>& stream) {
    if (stream->writing || !stream->waiting) return;
    stream->writing = true;
    stream->pipe.Write(*std::exchange(stream->waiting, std::nullopt), completions_->Tag([this, stream](bool ok) {
      stream->writing = !ok;  // a broken stream takes no more, and its read will say so
      Write(stream);
    }));
  }

  void AcceptStatusCall() {
    const auto call = std::make_shared<StatusCall>();
    void* const tag = completions_->Tag([this, call](bool ok) {
      if (!ok) return;
      AcceptStatusCall();
      call->writer.Finish(handlers_.status(), grpc::Status::OK, completions_->Tag([call](bool /*ok*/) {}));
    });
    control_.RequestGetStatus(&call->context, &call->request, &call->writer, queue_, queue_, tag);
  }

  Address address_;
  const Handlers handlers_;
  v1::Farm::AsyncService farm_;
  v1::Control::AsyncService control_;
  std::unique_ptr<grpc::Server> server_;
  grpc::ServerCompletionQueue* queue_ = nullptr;
  std::optional<Completions> completions_;
  std::unordered_map<StreamId, std::shared_ptr<Stream>> streams_;
  StreamId last_id_ = 0;
};

}  // namespace

StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(EventLoop& loop, const Address& address, Handlers handlers) {
  ADIT_ASSIGN(const Address numeric, Listenable(address, "--listen"));
  auto server = std::make_unique<Server>(loop, numeric, std::move(handlers));
  if (!server->is_listening()) return Failure("cannot listen on {}: give --listen another port", address.ToString());
  return server;
}

}  // namespace adit
