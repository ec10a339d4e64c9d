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

  void addPages();
  void addActions(ReportRoute& reports, ApiRoutes& api);
  void serveSnapshot(const Call& call, const std::string& name, Pages::Draw draw, khstate::Filter filter = {});
  void serveUiData(const Call& call);
  void serveMetrics(const Call& call);
  void servePage(const Call& call, const std::string& name, Pages::Recipe recipe);

  const config::Settings& settings_;
  const Backend& backend_;
  Pages pages_;
  std::map<std::string, Route, std::less<>> routes_;
};

}  // namespace kh::web
