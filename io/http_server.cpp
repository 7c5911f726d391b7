#include "io/http_server.h"

#include <civetweb.h>

#include <array>

#include "io/listen.h"

namespace adit {

StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address, std::string_view flag,
                                                        Handler handler) {
  auto server = std::make_unique<HttpServer>();
  ADIT_ASSIGN(server->address_, Listenable(address, flag));
  server->handler_ = std::move(handler);

  [[maybe_unused]] static const unsigned once = mg_init_library(0);
  const std::string port = server->address_.ToString();
  std::array<const char*, 9> options = {"listening_ports",    port.c_str(), "num_threads", "8",
                                        "request_timeout_ms", "5000",       "tcp_nodelay", "1"};
  const mg_callbacks callbacks{.begin_request = [](mg_connection* connection) {
    return Serve(connection, mg_get_request_info(connection)->user_data);
  }};
  mg_context* const context = mg_start(&callbacks, server.get(), options.data());
  if (context == nullptr) return Failure("cannot listen on {}: give {} another address", port, flag);
  server->context_.reset(context, mg_stop);

  mg_server_port bound{};
  mg_get_server_ports(context, 1, &bound);
  server->address_.port = static_cast<std::uint16_t>(bound.port);
  return server;
}

int HttpServer::Serve(mg_connection* connection, void* server) {
  const auto text = [](const char* maybe) { return std::string(maybe == nullptr ? "" : maybe); };
  const mg_request_info& info = *mg_get_request_info(connection);
  Request request{text(info.request_method), text(info.local_uri_raw), text(mg_get_header(connection, "Content-Type"))};
  if (request.method == "POST") {
    request.body.resize(kMaxBodyBytes + 1);
    request.body.resize(std::max(mg_read(connection, request.body.data(), request.body.size()), 0));
  }
  const Response response = request.body.size() > kMaxBodyBytes ? Response{413, "too large\n"}
                                                                : static_cast<HttpServer*>(server)->handler_(request);
  std::string reply = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nX-Content-Type-Options: nosniff\r\n"
      "Content-Security-Policy: default-src 'self'\r\nCache-Control: no-cache\r\n"
      "Connection: close\r\n\r\n",
      response.status, mg_get_response_code_text(connection, response.status), response.content_type,
      response.body.size());
  if (request.method != "HEAD") reply += response.body;
  mg_write(connection, reply.data(), reply.size());
  return response.status;
}

}  // namespace adit
