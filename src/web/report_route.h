#pragma once

#include "run/reports.h"
#include "web/exchange.h"
#include "web/relay.h"

namespace kh::web {

/// `/externalCheckStatus`
class ReportRoute : public Pinned {
 public:
  /// `service` reaches this route on any replica. It may be null.
  ReportRoute(kube::Api& api, run::Reports& reports, std::unique_ptr<HttpClient> service)
      : api_(api), reports_(reports), relay_(api.loop(), std::move(service)) {}

  void serve(const Request& request, const Respond& respond);

 private:
  void submit(const Request& request, run::Report report, const Respond& respond);

  kube::Api& api_;
  run::Reports& reports_;
  Relay relay_;
};

}  // namespace kh::web
