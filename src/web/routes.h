#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "khstate/snapshot.h"
#include "web/api_routes.h"
#include "web/exchange.h"
#include "web/pages.h"
#include "web/report_route.h"
#include "web/target.h"

namespace kh::web {

/// What the pages show. None of it makes a request to the API server.
class Backend : public Pinned {
 public:
  /// No namespaces is all of them.
  [[nodiscard]] virtual khstate::Snapshot snapshot(const std::vector<std::string>& namespaces) const = 0;
  [[nodiscard]] virtual std::string metrics() const = 0;
  /// Grows whenever the snapshot would differ, other than by the passing of time.
  [[nodiscard]] virtual std::uint64_t revision() const = 0;
  /// Why this replica should get no traffic; empty if it should.
  [[nodiscard]] virtual std::string unreadiness() const = 0;
};

/// Every route, on every replica. assets/openapi.yaml describes them.
class Routes : public Pinned {
 public:
  Routes(Loop& loop, const config::Settings& settings, const Backend& backend, ReportRoute& reports, ApiRoutes& api);

  void handle(const Request& request, Respond respond);
  /// As the OpenAPI document writes them.
  [[nodiscard]] std::vector<std::string> paths() const;

 private:
  struct Call {
    const Request& request;
    const Target& target;
    Respond respond;
  };
  struct Route {
    /// Empty for any, as on v2's routes. GET includes HEAD.
    std::string_view method;
    std::function<void(const Call&)> serve;
  };
  using DrawSnapshot = std::function<std::string(const khstate::Snapshot&)>;

  void addPages();
  void addActions(ReportRoute& reports, ApiRoutes& api);
  void serveSnapshot(const Call& call, const std::string& name, DrawSnapshot draw);
  void servePage(const Call& call, const std::string& name, std::function<Response()> draw);

  const config::Settings& settings_;
  const Backend& backend_;
  Pages pages_;
  std::map<std::string, Route, std::less<>> routes_;
};

}  // namespace kh::web
