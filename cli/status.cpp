#include <google/protobuf/util/json_util.h>

#include <memory>

#include "cli/farm_view.h"
#include "cli/link_flags.h"

namespace adit::cli {
namespace {

struct StatusCommand {
  ControlOptions control;
  ControlClient client;
  bool json = false;
  bool watch = false;
  TimeLimit limit;

  Status Show() const {
    ADIT_ASSIGN(const v1::FarmStatus farm, client.GetStatus());
    if (watch && !json) {
      ShowLive(FarmTable(farm));
    } else {
      fmt::print("{}", json ? AsJson(farm) : FarmTable(farm));
      static_cast<void>(std::fflush(stdout));
    }
    return OkStatus();
  }

  std::string AsJson(const v1::FarmStatus& farm) const {
    google::protobuf::util::JsonPrintOptions options;
    options.add_whitespace = !watch;
    options.always_print_primitive_fields = true;
    options.preserve_proto_field_names = true;
    std::string text;
    static_cast<void>(google::protobuf::util::MessageToJsonString(farm, &text, options));  // only an Any can fail
    return watch ? text + "\n" : text;
  }

  Status Run() {
    ADIT_ASSIGN(client, control.Open());
    if (!watch) return Show();
    EventLoop loop;
    ADIT_TRY(Show());
    const Subscription views = loop.Every(1s, [this] {  // it outlasts a restart of the coordinator
      if (const Status status = Show(); !status.ok()) fmt::print(stderr, "adit: {}\n", Reason(status));
    });
    limit.Run(loop);
    return OkStatus();
  }
};

}  // namespace

Command ShowStatus() {
  const auto self = std::make_shared<StatusCommand>();
  return {.name = "status",
          .summary = "Show a farm's pools, workers, rates and shares",
          .example = "adit status --coordinator 127.0.0.1:7918 --watch",
          .flags = {self->control.flags(),
                    {Switch("--json", "Print JSON; with --watch, one object a line", self->json),
                     Switch("--watch", "Show it again each second", self->watch), self->limit.flag()}},
          .run = [self] { return self->Run(); }};
}

}  // namespace adit::cli
