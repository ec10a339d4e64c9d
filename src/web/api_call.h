#pragma once

#include <memory>
#include <string>

#include "base/loop.h"
#include "run/family.h"
#include "web/api_query.h"

namespace kh::web {

/// One request to `/api/*`, carried out at the API server as its caller. It keeps out of kube::Api's queue and its
/// record of outages: a caller's bad token is no outage of ours.
class ApiCall : public Pinned {
 public:
  struct Parts {
    Loop& loop;
    HttpClient& apiServer;
    /// The caller's Authorization header. Empty acts as the operator.
    std::string authorization;
    ApiQuery query;
    Respond respond;
    /// Called once the call is over. It may destroy the call, but only in a later turn.
    std::function<void()> over;
  };

  explicit ApiCall(Parts parts) : parts_(std::move(parts)) {}

  // The workload need last only until these return.
  void run(const run::Family& family, const run::Workload& workload);
  void listEvents(const run::Workload& workload);
  void sendLog(const run::Family& family, const run::Workload& workload, bool follow);

 private:
  [[nodiscard]] HttpRequest requestFor(std::string target) const;
  /// Answers the caller itself if the API server refuses.
  void ask(HttpRequest request, std::function<void(JsonView)> then);
  void streamLog(const std::string& container, bool follow);
  void passOnFailure(const HttpResponse& response) const;
  void finish(Response response) const;

  Parts parts_;
  Handle work_;
  Handle openingDeadline_;
};

}  // namespace kh::web
