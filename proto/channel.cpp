#include "proto/channel.h"

#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <array>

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

// Whatever matters in gRPC's own log also comes back from a call, where we can say what to do about it.
void QuietenGrpc() {
  gpr_set_log_function([](gpr_log_func_args* entry) { spdlog::debug("gRPC: {}", entry->message); });
}

}  // namespace

std::shared_ptr<grpc::Channel> OpenChannel(const Address& coordinator) {
  QuietenGrpc();
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kKeepalive) arguments.SetInt(name, value);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000);  // in truth, the time allowed for connecting
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetMaxReceiveMessageSize(kMaxStatusBytes);
  return grpc::CreateCustomChannel("dns:///" + coordinator.ToString(), grpc::InsecureChannelCredentials(), arguments);
}

void ListenOn(const Address& address, grpc::ServerBuilder& builder, int& bound_port) {
  QuietenGrpc();
  for (const auto& [name, value] : kKeepalive) builder.AddChannelArgument(name, value);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 2000);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // or a second coordinator would share the port
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 16);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // The size limit applies before a message is unpacked.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddListeningPort(address.ToString(), grpc::InsecureServerCredentials(), &bound_port);
}

std::string CauseOf(const grpc::Status& status) {
  const std::string message = status.error_message();
  if (message.starts_with("DNS resolution failed")) return "its name is not in DNS";
  const std::size_t last_layer = status.error_code() == grpc::UNAVAILABLE ? message.rfind(": ") : std::string::npos;
  return Printable(last_layer == std::string::npos ? message : message.substr(last_layer + 2));
}

}  // namespace adit
