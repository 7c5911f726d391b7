// How both ends set up gRPC. With these settings each notices a dead link within 8 s.
#pragma once

#include <memory>
#include <string>

#include "common/address.h"

namespace grpc {
class Channel;
class ServerBuilder;
class Status;
}  // namespace grpc

namespace adit {

// A channel with a connection of its own: it looks the name up afresh, and inherits no back-off.
std::shared_ptr<grpc::Channel> OpenChannel(const Address& coordinator);

// `bound_port` is set once the server has started, to 0 if it could not listen.
void ListenOn(const Address& address, grpc::ServerBuilder& builder, int& bound_port);

// Why a call failed, without the layers that gRPC wraps around it.
std::string CauseOf(const grpc::Status& status);

}  // namespace adit
