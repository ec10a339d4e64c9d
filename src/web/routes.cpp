#include "web/routes.h"

#include "web/gzip.h"
#include "web/status_page.h"

namespace kh::web {

Routes::Routes(Loop& loop, const Backend& backend, ReportRoute& reports)
    : backend_(backend), reports_(reports), pages_(loop, [&backend] { return backend.revision(); }) {}

void Routes::handle(const Request& request, Respond respond) {
  const Target target = parseTarget(request.target);
  if (target.path == "/externalCheckStatus") {
    reports_.serve(request, respond);
  } else if (target.path == "/metrics") {
    serveMetrics(request, std::move(respond));
  } else if (target.path == "/healthz") {
    respond({.body = std::make_shared<const std::string>("OK")});
  } else if (target.path == "/readyz") {
    const std::string why = backend_.unreadiness();
    respond(why.empty() ? Response{.body = std::make_shared<const std::string>("OK")} : textResponse(503, why));
  } else {
    serveStatus(request, target, std::move(respond));
  }
}

void Routes::serveStatus(const Request& request, const Target& target, Respond respond) {
  // A check that posts to the wrong path must not be told that all is well.
  if (!request.body.empty()) {
    respond(textResponse(400, "the status page takes no body; send reports to /externalCheckStatus"));
    return;
  }
  const std::vector<std::string> namespaces = splitList(target.parameter("namespace"));
  const auto draw = [this, namespaces] {
    const khstate::Snapshot snapshot = backend_.snapshot(namespaces);
    return Response{.status = snapshot.ready ? 200 : 503,
                    .contentType = "application/json",
                    .body = std::make_shared<const std::string>(drawStatusPage(snapshot))};
  };
  servePage(request, "status " + join(namespaces, ","), draw, std::move(respond));
}

void Routes::serveMetrics(const Request& request, Respond respond) {
  const auto draw = [this] {
    return Response{.contentType = "text/plain; version=0.0.4; charset=utf-8",
                    .body = std::make_shared<const std::string>(backend_.metrics())};
  };
  servePage(request, "metrics", draw, std::move(respond));
}

void Routes::servePage(const Request& request, const std::string& name, std::function<Response()> draw,
                       Respond respond) {
  const bool gzip = acceptsGzip(request);
  const auto encode = [gzip, drawPlain = std::move(draw)] {
    Response response = drawPlain();
    response.headers["vary"] = "accept-encoding";
    return gzip ? gzipped(std::move(response)) : response;
  };
  pages_.serve((gzip ? "gzip " : "plain ") + name, encode, std::move(respond));
}

}  // namespace kh::web
