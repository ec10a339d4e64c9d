#pragma once

#include "http/server/handler.h"
#include "run/reports/reports.h"
#include "web/reports/relay.h"

namespace kh::web {

/// `/externalCheckStatus` and v3's stricter `/check`. Each takes the reports of every kind.
class ReportRoute : public Immovable {
 public:
  enum class Rules : std::uint8_t { V2, V3 };

  using IsReplica = std::function<bool(const std::string& address)>;

  /// `relay` must outlive both `Reports`, as each report that they hold owns its relaying.
  ReportRoute(kube::Api& api, run::Reports& v2Reports, run::Reports& v3Reports, Relay& relay, IsReplica isReplica)
      : api_(api), v2Reports_(v2Reports), v3Reports_(v3Reports), relay_(relay), isReplica_(std::move(isReplica)) {}

  void serve(const http::Request& request, Rules rules, const http::Respond& respond);

 private:
  [[nodiscard]] bool isHealthChecks(const http::Request& request, Rules rules) const;
  void submit(const http::Request& request, Rules rules, run::Report report, const http::Respond& respond);

  kube::Api& api_;
  run::Reports& v2Reports_;
  run::Reports& v3Reports_;
  Relay& relay_;
  IsReplica isReplica_;
};

}  // namespace kh::web
