#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/address.h"
#include "common/status.h"

struct mg_connection;
struct mg_context;

namespace adit {

class HttpServer {
 public:
  static constexpr std::size_t kMaxBodyBytes = 64 << 10;

  struct Request {
    std::string method;
    std::string path;  // decoded
    std::string content_type;
    std::string body;
  };
  struct Response {
    int status = 200;
    std::string body;
    std::string content_type = "text/plain; charset=utf-8";
  };
  using Handler = std::function<Response(const Request&)>;  // runs on the server's threads

  // An error tells the operator to change `flag`.
  static StatusOr<std::unique_ptr<HttpServer>> Start(const Address& address, std::string_view flag, Handler handler);

  const Address& address() const { return address_; }  // with the port that it got

 private:
  static int Serve(mg_connection* connection, void* server);

  Address address_;
  Handler handler_;
  std::shared_ptr<mg_context> context_;
};

}  // namespace adit
