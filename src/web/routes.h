#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "khstate/snapshot.h"

#include "web/exchange.h"
#include "web/pages.h"
#include "web/report_route.h"
#include "web/target.h"

namespace kh::web {

/// What the routes show. None of it makes a request to the API server.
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

/// Every route, on every replica.
class Routes : public Pinned {
 public:
  Routes(Loop& loop, const Backend& backend, ReportRoute& reports);

  void handle(const Request& request, Respond respond);

 private:
  void serveStatus(const Request& request, const Target& target, Respond respond);
  void serveMetrics(const Request& request, Respond respond);
  void servePage(const Request& request, const std::string& name, std::function<Response()> draw, Respond respond);

  const Backend& backend_;
  ReportRoute& reports_;
  Pages pages_;
};

}  // namespace kh::web
