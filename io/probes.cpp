#include "io/probes.h"

#include "io/exposition.h"

namespace adit {
namespace {

constexpr const char* kIndex = R"(<!doctype html>
<title>Adit</title>
<h1>Adit</h1>
<p><a href="metrics">metrics</a> &middot; <a href="healthz">health</a> &middot; <a href="readyz">readiness</a></p>
)";

}  // namespace

HttpServer::Handler ProbeRoutes(EventLoop& loop, Probes probes) {
  return [&loop, probes = std::move(probes)](const HttpServer::Request& request) -> HttpServer::Response {
    if (request.method != "GET" && request.method != "HEAD") return {405, "only GET and HEAD\n"};
    if (request.path == "/") return {200, kIndex, "text/html; charset=utf-8"};
    if (request.path == "/metrics") return {200, probes.metrics(), std::string(kExpositionType)};
    if (request.path != "/healthz" && request.path != "/readyz") return {404, "not found\n"};
    std::string problem = "stopping";
    loop.Ask([&] { problem = request.path == "/readyz" ? probes.not_ready() : ""; });
    return problem.empty() ? HttpServer::Response{200, "ok\n"} : HttpServer::Response{503, problem + "\n"};
  };
}

}  // namespace adit
