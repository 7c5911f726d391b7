#pragma once

#include "coordinator/upstream/protocol.h"

namespace adit::tokenpool {

// JSON-RPC in HTTP POST. The pool pushes nothing, so we poll.
std::unique_ptr<Session> OpenHttp(const Session::Context& context);

// MVis' dialect: JSON lines, with pushed jobs.
std::unique_ptr<Session> OpenTcp(const Session::Context& context);

}  // namespace adit::tokenpool
