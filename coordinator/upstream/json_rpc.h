// JSON-RPC, over HTTP and over lines.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "coordinator/upstream/protocol.h"
#include "io/json.h"

namespace adit {

Json Request(std::uint64_t id, std::string_view method, Json params);

// Servers write errors as [code, text], as {"code", "message"}, or as bare text.
struct RpcError {
  std::optional<std::int64_t> code;
  std::string text;
};
std::optional<RpcError> ErrorIn(const Json& reply);

// The JSON in a reply of any HTTP status, since nodes send their errors with status 500.
StatusOr<Json> BodyOf(const StatusOr<HttpReply>& reply);

// One JSON object a line, in both directions. A line with a method is a request, whatever its id; any other is a reply.
class LineRpc {
 public:
  using OnReply = std::function<void(const Json* reply)>;  // null if none came in time

  LineRpc(const Session::Context& context, std::function<void()> on_open,
          std::function<void(const std::string& method, const Json& request)> on_request);

  void Call(std::string_view method, Json params, OnReply on_reply);
  void Answer(const Json& request, Json result);

 private:
  void Read(std::string_view line);

  const Session::Context& context_;
  std::function<void(const std::string& method, const Json& request)> on_request_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, OnReply> waiting_;
};

}  // namespace adit
