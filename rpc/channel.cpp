#include "rpc/channel.h"

#include <absl/strings/match.h>
#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <array>
#include <cstdlib>

#include "common/text.h"
#include "proto/messages.h"

namespace adit {
namespace {

constexpr std::array<std::pair<const char*, int>, 4> kKeepalive = {{
    {GRPC_ARG_KEEPALIVE_TIME_MS, 4000},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 4000},
    {GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1},
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
}};

constexpr int kMaxStatusBytes = 256 << 20;

// gRPC's own resolver knows only DNS and /etc/hosts, and not such names as rig.local. This runs before any thread does.
[[maybe_unused]] const int kSystemResolver = setenv("GRPC_DNS_RESOLVER", "native", 0);  // NOLINT(concurrency-mt-unsafe)

// Whatever matters in gRPC's own log also comes back from a call, where we can say what to do about it.
// Debian's Abseil also comes with its search for deadlocks on, which slows every lock of gRPC's as connections grow.
void QuietenGrpc() {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::debug("gRPC: {}", entry->message); });
}

// Empty if the failure is of another kind.
std::string HandshakeFault(const grpc::Status& status, const Credentials* credentials) {
  const auto says = [&](const char* words) { return absl::StrContains(status.error_message(), words); };
  if (status.error_code() != grpc::UNAVAILABLE) return "";
  if (says("not in peer certificate")) return "its certificate lacks this name: add it with `adit init --host`";
  if (says("wrong version number")) return "it does not use TLS: check the port, or give it --credentials too";
  if (says("certificate verify failed")) {
    return "its certificate is from another authority than ours, or has expired: use --credentials from the same `adit "
           "init`";
  }
  // A client that is refused learns nothing more than that the socket has closed.
  if (!says("failed to connect") ||
      !(says("Socket closed") || says("reset by peer") || says("Handshake") || says("Broken pipe")))
    return "";
  return credentials == nullptr
             ? "it hangs up at once, and may want --credentials"
             : "it hangs up at once, as on a wrong certificate: both ends need --credentials, from one authority";
}

}  // namespace

std::shared_ptr<grpc::Channel> OpenChannel(const Address& coordinator, Credentials* credentials, Callee callee) {
  QuietenGrpc();
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kKeepalive) arguments.SetInt(name, value);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000);  // Despite its name, this is the timeout for connecting.
  // After that timeout gRPC at once connects again, just as the caller drops the channel. That is harmless during a TLS
  // handshake, but in plain text it leaks the socket (see kConnectTime). A back-off also lengthens the timeout, so the
  // keepalive, which gRPC applies to TCP's handshake too, ends the attempt first. The channel is then dropped at rest.
  if (credentials == nullptr)
    arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, static_cast<int>(kConnectTime.count()));
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetMaxReceiveMessageSize(kMaxStatusBytes);
  std::shared_ptr<grpc::ChannelCredentials> security = grpc::InsecureChannelCredentials();
  if (credentials != nullptr) {
    credentials->Refresh();
    const std::shared_ptr<const Identity> identity = credentials->identity();
    security = grpc::SslCredentials({identity->authorities, identity->key, identity->chain});
    if (identity->role() == Role::kCoordinator && callee == Callee::kMayBeSelf)
      arguments.SetSslTargetNameOverride(identity->grant.host);
  }
  return grpc::CreateCustomChannel("dns:///" + coordinator.ToString(), security, arguments);
}

std::shared_ptr<grpc::ServerCredentials> ServerSecurity(const Credentials* credentials) {
  if (credentials == nullptr) return grpc::InsecureServerCredentials();
  namespace tls = grpc::experimental;
  const auto [key, chain, authorities] = credentials->checked_files();
  tls::TlsServerCredentialsOptions options(
      std::make_shared<tls::FileWatcherCertificateProvider>(key, chain, authorities, /*refresh_interval_sec=*/1));
  options.watch_identity_key_cert_pairs();
  options.watch_root_certs();
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return tls::TlsServerCredentials(options);
}

void PrepareServer(grpc::ServerBuilder& builder) {
  QuietenGrpc();
  for (const auto& [name, value] : kKeepalive) builder.AddChannelArgument(name, value);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 2000);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // These pings tune the flow-control window, which no report fills.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // Each TLS link keeps a buffer of this size, which is 16 KiB by default.
  builder.AddChannelArgument(GRPC_ARG_TSI_MAX_FRAME_SIZE, 2048);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 16);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // Compression is refused, because the size limit applies before a message is decompressed.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

bool IsHandshakeFailure(const grpc::Status& status) { return !HandshakeFault(status, nullptr).empty(); }

std::string CauseOf(const grpc::Status& status, const Credentials* credentials) {
  const std::string message = status.error_message();
  if (status.error_code() != grpc::UNAVAILABLE) return Printable(message, 1000);
  if (absl::StrContains(message, "DNS resolution failed")) return "its name does not resolve";
  if (absl::StrContains(message, "Cancelling all calls")) return "it has shut down";
  if (absl::StrContains(message, "keepalive watchdog timeout") ||
      absl::StrContains(message, "timed out before receiving SETTINGS"))
    return "it does not answer";
  if (std::string fault = HandshakeFault(status, credentials); !fault.empty()) return fault;
  const std::size_t last_layer = message.rfind(": ");
  return Printable(last_layer == std::string::npos ? message : message.substr(last_layer + 2));
}

}  // namespace adit
