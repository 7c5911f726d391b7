#include "coordinator/upstream/json_rpc.h"

#include "common/text.h"

namespace adit {

Json Request(std::uint64_t id, std::string_view method, Json params) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", std::move(params)}};
}

std::optional<RpcError> ErrorIn(const Json& reply) {
  const Json& error = Field(reply, "error");
  if (error.is_null() || error == false) return std::nullopt;
  const Json& code = error.is_array() ? Element(error, 0) : Field(error, "code");
  const Json& text = error.is_array() ? Element(error, 1) : Field(error, "message");
  return RpcError{code.is_number_integer() ? std::optional(code.get<std::int64_t>()) : std::nullopt,
                  Printable(TextOf(text.is_null() ? error : text), 200)};
}

StatusOr<Json> BodyOf(const StatusOr<HttpReply>& reply) {
  if (!reply.ok()) return reply.status();
  StatusOr<Json> body = ParseJson(reply->body);
  if (!body.ok() && reply->status != 200) return Failure("it answered with HTTP status {}", reply->status);
  return body;
}

LineRpc::LineRpc(const Session::Context& context, std::function<void()> on_open,
                 std::function<void(const std::string& method, const Json& request)> on_request)
    : context_(context), on_request_(std::move(on_request)) {
  context.network.Connect({std::move(on_open), [this](std::string_view line) { Read(line); }, context.fail});
}

void LineRpc::Call(std::string_view method, Json params, OnReply on_reply) {
  waiting_[++last_id_] = std::move(on_reply);
  context_.network.Send(WriteJson(Request(last_id_, method, std::move(params))));
  context_.network.After(context_.settings.timeout, [this, id = last_id_] {
    if (const auto unanswered = waiting_.extract(id)) unanswered.mapped()(nullptr);
  });
}

void LineRpc::Answer(const Json& request, Json result) {
  const Json& id = Field(request, "id");
  if (!id.is_null()) context_.network.Send(WriteJson({{"id", id}, {"result", std::move(result)}, {"error", nullptr}}));
}

void LineRpc::Read(std::string_view line) {
  if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
  const StatusOr<Json> message = ParseJson(line);
  if (!message.ok()) return context_.fail(message.status());
  if (const Json& method = Field(*message, "method"); method.is_string()) return on_request_(TextOf(method), *message);
  const std::optional<Uint256> id = NumberIn(Field(*message, "id"));
  if (const auto answered = waiting_.extract(id ? id->low64() : 0)) answered.mapped()(&*message);
}

}  // namespace adit
