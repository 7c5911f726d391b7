#include "coordinator/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <unordered_map>

#include "adit/v1/farm.grpc.pb.h"
#include "coordinator/rpc/services.h"
#include "io/acceptor.h"
#include "rpc/channel.h"
#include "rpc/completions.h"

namespace adit {
namespace {

constexpr int kMaxOperatorThreads = 32;
constexpr Seconds kClosingTime = 2s;

bool HasHungUp(int connection) {
  pollfd query{.fd = connection, .events = POLLRDHUP, .revents = 0};
  return poll(&query, 1, 0) > 0;
}

class GrpcServer final : public RpcServer {
 public:
  GrpcServer(EventLoop& loop, Gate& gate, Handlers handlers, Controls& controls)
      : loop_(loop),
        gate_(gate),
        credentials_(gate.credentials()),
        handlers_(std::move(handlers)),
        services_(BlockingServices(loop, gate, handlers_, controls)) {}

  ~GrpcServer() override {
    if (server_) server_->Shutdown(std::chrono::system_clock::now());
    streams_.clear();
  }

  Status Listen(const Address& address) {
    ADIT_ASSIGN(acceptor_, Acceptor::Start(loop_, address, "--listen", std::bind_front(&GrpcServer::Serve, this)));
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    PrepareServer(builder);
    grpc_acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, ServerSecurity(credentials_.get()));
    builder.RegisterService(&farm_);
    for (const std::unique_ptr<grpc::Service>& service : services_) builder.RegisterService(service.get());
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxOperatorThreads));
    std::unique_ptr<grpc::ServerCompletionQueue> queue = builder.AddCompletionQueue();
    queue_ = queue.get();
    server_ = builder.BuildAndStart();
    completions_.emplace(loop_, std::move(queue));
    if (!server_) return Failure("gRPC does not start: run with --verbose to see why");
    if (credentials_) renewals_ = loop_.Every(1s, [this] { DropRefusedLinks(); });
    AcceptWorker();
    AcceptProbe();
    return OkStatus();
  }

  const Address& address() const override { return acceptor_->address(); }

  std::vector<std::string> Warnings() const override {
    std::vector<std::string> warnings = {acceptor_->problem(), credentials_ ? credentials_->problem() : ""};
    std::erase(warnings, "");
    return warnings;
  }

  void Send(StreamId id, const v1::CoordinatorMessage& message) override {
    const std::shared_ptr<Stream>& stream = streams_.at(id);
    if (!stream->writing) return Write(stream, message);
    Coalesce(stream->waiting, message);
    if (stream->waiting->leases_size() > kMaxWaitingLeases) stream->context.TryCancel();
  }

  void Close(StreamId id, const Status& why) override {
    const std::shared_ptr<Stream> stream = std::move(streams_.extract(id).mapped());
    stream->ending = ForGrpc(why);
    stream->timer = loop_.After(kClosingTime, [&context = stream->context] { context.TryCancel(); });
    WriteNext(stream);
  }

  void DropRefusedLinks() override {
    credentials_->Refresh();
    std::vector<std::pair<StreamId, Status>> refused;
    for (const auto& [id, stream] : streams_) {
      if (Status verdict = gate_.Check(*stream->grant); !verdict.ok()) refused.emplace_back(id, std::move(verdict));
    }
    if (!refused.empty())
      spdlog::warn("ending the links of {} worker(s): {}", refused.size(), Reason(refused.front().second));
    for (const auto& [id, why] : refused) {
      Close(id, why);
      handlers_.on_close(id);
    }
  }

 private:
  struct Stream {
    grpc::ServerContext context;
    grpc::ServerAsyncReaderWriter<v1::CoordinatorMessage, v1::WorkerMessage> pipe{&context};
    std::shared_ptr<const Grant> grant;
    std::optional<v1::CoordinatorMessage> waiting;
    std::optional<grpc::Status> ending;
    bool writing = false;
    Instant second_began_at;
    std::size_t points = 0;
    Subscription timer;
  };

  struct Probe {
    grpc::ServerContext context;
    v1::ProbeRequest request;
    grpc::ServerAsyncResponseWriter<v1::ProbeReply> writer{&context};
  };

  // During a stall, the kernel queues every connection that the workers try and give up. gRPC would spend memory and
  // a TLS handshake on each of them, ahead of the workers that are waiting now.
  void Serve(int listener, int connection) {
    if (HasHungUp(connection)) return void(close(connection));
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters{listener, connection};
    grpc_acceptor_->HandleNewConnection(&parameters);
  }

  void AcceptWorker() {
    const auto stream = std::make_shared<Stream>();
    farm_.RequestMine(&stream->context, &stream->pipe, queue_, queue_, completions_->Tag([this, stream](bool ok) {
      if (!ok) return;
      AcceptWorker();
      const auto grant = gate_.Admit(stream->context.auth_context().get(), Role::kWorker);
      if (!grant.ok()) {
        stream->ending = ForGrpc(grant.status());
        return WriteNext(stream);
      }
      stream->grant = *grant;
      streams_[++last_id_] = stream;
      handlers_.on_open(last_id_, AddressOf(stream->context), {(*grant)->key, (*grant)->name, (*grant)->labels});
      Read(last_id_);
    }));
  }

  // The next read starts only when this message is dealt with, so no worker can queue up work here.
  void Read(StreamId id) {
    const std::shared_ptr<Stream>& stream = streams_.at(id);
    if (const Instant now = Now(); now - stream->second_began_at >= 1s) {
      stream->second_began_at = now;
      stream->points = 0;
    } else if (stream->points >= kPointsPerSecond) {
      stream->timer = loop_.After(stream->second_began_at + 1s - now, [this, id] { Read(id); });
      return;
    }
    const auto message = std::make_shared<v1::WorkerMessage>();
    stream->pipe.Read(message.get(), completions_->Tag([this, id, stream, message](bool ok) {
      if (!streams_.contains(id)) return;
      if (!ok) {
        Close(id, OkStatus());
        return handlers_.on_close(id);
      }
      stream->points += 1 + message->ByteSizeLong() / 1024;
      handlers_.on_message(id, *message);
      if (streams_.contains(id)) Read(id);
    }));
  }

  void Write(const std::shared_ptr<Stream>& stream, const v1::CoordinatorMessage& message) {
    stream->writing = true;
    stream->pipe.Write(message, completions_->Tag([this, stream](bool ok) {
      stream->writing = !ok;  // A broken stream takes no more writes, and its read will report the end.
      WriteNext(stream);
    }));
  }

  void WriteNext(const std::shared_ptr<Stream>& stream) {
    if (stream->writing) return;
    if (stream->waiting) return Write(stream, *std::exchange(stream->waiting, std::nullopt));
    if (!stream->ending) return;
    stream->writing = true;
    stream->pipe.Finish(*stream->ending, completions_->Tag([stream](bool /*ok*/) {}));
  }

  void AcceptProbe() {
    const auto probe = std::make_shared<Probe>();
    void* const tag = completions_->Tag([this, probe](bool ok) {
      if (!ok) return;
      AcceptProbe();
      probe->writer.Finish(handlers_.on_probe(probe->request),
                           ForGrpc(gate_.Admit(probe->context.auth_context().get(), Role::kWorker).status()),
                           completions_->Tag([probe](bool /*ok*/) {}));
    });
    farm_.RequestProbe(&probe->context, &probe->request, &probe->writer, queue_, queue_, tag);
  }

  EventLoop& loop_;
  Gate& gate_;
  const std::shared_ptr<Credentials> credentials_;
  const Handlers handlers_;
  v1::Farm::AsyncService farm_;
  const std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<Acceptor> acceptor_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> grpc_acceptor_;
  std::unique_ptr<grpc::Server> server_;
  grpc::ServerCompletionQueue* queue_ = nullptr;
  std::optional<Completions> completions_;
  std::unordered_map<StreamId, std::shared_ptr<Stream>> streams_;
  StreamId last_id_ = 0;
  Subscription renewals_;
};

}  // namespace

StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(EventLoop& loop, const Address& address, Gate& gate,
                                                      Handlers handlers, Controls& controls) {
  auto server = std::make_unique<GrpcServer>(loop, gate, std::move(handlers), controls);
  ADIT_TRY(server->Listen(address));
  return server;
}

}  // namespace adit
