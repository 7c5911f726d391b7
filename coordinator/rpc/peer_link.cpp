#include "coordinator/rpc/peer_link.h"

#include <grpcpp/channel.h>

#include "adit/v1/peer.grpc.pb.h"
#include "rpc/channel.h"

namespace adit {
namespace {

// One connection. A new one has the newest credentials, and looks the name up afresh.
class PeerCall {
 public:
  PeerCall(const Address& address, Gate& gate)
      : gate_(gate), channel_(OpenChannel(address, gate.credentials().get(), Callee::kPeer)) {}

  StatusOr<v1::PeerNews> Exchange(const v1::PeerNews& news, const std::stop_token& stop) {
    if (grant_) ADIT_TRY(AsPeerProblem(gate_.Check(*grant_)));
    grpc::ClientContext context;
    const bool is_connected = channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY;
    context.set_deadline(std::chrono::system_clock::now() + (is_connected ? 0ms : kConnectTime) +
                         std::chrono::duration_cast<std::chrono::seconds>(PeerLink::kPatience));
    const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
    v1::PeerNews reply;
    const grpc::Status result = stub_.Exchange(&context, news, &reply);
    if (result.error_code() == grpc::UNIMPLEMENTED) return Failure("its release has no peers: upgrade it");
    if (result.error_code() == grpc::DEADLINE_EXCEEDED) return Failure("it does not answer");
    if (!result.ok()) return Failure("{}", CauseOf(result, gate_.credentials().get()));
    const auto grant = gate_.Admit(context.auth_context().get(), Role::kCoordinator);
    ADIT_TRY(AsPeerProblem(grant.status()));
    grant_ = *grant;
    return reply;
  }

 private:
  static Status AsPeerProblem(const Status& verdict) {
    return verdict.ok() ? verdict : Failure("its certificate is refused here ({})", Reason(verdict));
  }

  Gate& gate_;
  const std::shared_ptr<grpc::Channel> channel_;
  v1::Peer::Stub stub_{channel_};
  std::shared_ptr<const Grant> grant_;
};

}  // namespace

PeerLink::PeerLink(EventLoop& loop, Address address, Gate& gate, Seconds period, Handlers handlers)
    : loop_(loop),
      address_(std::move(address)),
      gate_(gate),
      period_(period),
      handlers_(std::move(handlers)),
      thread_(std::bind_front(&PeerLink::Work, this)) {}

void PeerLink::Hurry() {
  const std::scoped_lock lock(mutex_);
  is_hurried_ = true;
  wake_.notify_one();
}

void PeerLink::Work(const std::stop_token& stop) {
  std::optional<PeerCall> call;
  for (bool goes_on = true; goes_on && !stop.stop_requested();) {
    if (!call) call.emplace(address_, gate_);
    v1::PeerNews news;
    const bool has_news = loop_.Ask([&] { news = handlers_.news(); });
    if (!has_news) return;
    const StatusOr<v1::PeerNews> reply = call->Exchange(news, stop);
    if (!reply.ok()) call.reset();
    const bool is_delivered = loop_.Ask([&] { goes_on = handlers_.on_reply(reply); });
    if (!is_delivered) return;

    std::unique_lock lock(mutex_);
    is_hurried_ &= reply.ok();
    wake_.wait_for(lock, stop, period_, [this] { return is_hurried_; });
    is_hurried_ = false;
  }
}

}  // namespace adit
