#include "proto/control_client.h"

#include <grpcpp/channel.h>

#include "adit/v1/control.grpc.pb.h"
#include "common/clock.h"
#include "proto/channel.h"

namespace adit {

StatusOr<v1::FarmStatus> FetchStatus(const Address& coordinator) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + 5s);
  v1::FarmStatus status;
  const grpc::Status result = v1::Control::NewStub(OpenChannel(coordinator))->GetStatus(&context, {}, &status);
  if (result.ok()) return status;
  return Failure("no coordinator answers at {} ({}): start one, or give its --listen address with --coordinator",
                 coordinator.ToString(), CauseOf(result));
}

}  // namespace adit
