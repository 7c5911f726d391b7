// How both ends set up gRPC. With these settings each notices a dead link within 8 s.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "common/address.h"
#include "rpc/credentials.h"

namespace grpc {
class Channel;
class ServerBuilder;
class ServerCredentials;
class Status;
}  // namespace grpc

namespace adit {

// An attempt to connect ends within this time, and a long-lived process must allow it to. If a channel is dropped while
// it awaits the server's first HTTP/2 frame, which then comes, gRPC 1.51 never closes the socket.
inline constexpr std::chrono::milliseconds kConnectTime{20'000};

// A coordinator that calls itself, as the worker inside `adit mine` does, may use an address that its certificate
// lacks.
enum class Callee : std::uint8_t { kMayBeSelf, kPeer };

// Opens a channel with a connection of its own, so it looks the name up afresh and inherits no back-off. Without
// credentials, this and ServerSecurity use plain text.
std::shared_ptr<grpc::Channel> OpenChannel(const Address& coordinator, Credentials* credentials,
                                           Callee callee = Callee::kMayBeSelf);
std::shared_ptr<grpc::ServerCredentials> ServerSecurity(const Credentials* credentials);
void PrepareServer(grpc::ServerBuilder& builder);

// Why a call failed, without the layers that gRPC wraps around it.
std::string CauseOf(const grpc::Status& status, const Credentials* credentials);
bool IsHandshakeFailure(const grpc::Status& status);  // Somebody answers, but the two cannot agree on TLS.

}  // namespace adit
