#include "web/reports/route.h"

#include <algorithm>

#include "base/log.h"
#include "run/model/claims.h"

namespace kh::web {
namespace {

std::string runUuid(const http::Request& request) {
  const std::string uuid = lowerCase(trim(request.header("kh-run-uuid")));
  return isUuid(uuid) ? uuid : "";
}

Duration ageOfCopy(const http::Request& request, WallTime now) {
  const auto first = parseInteger(request.header(kRelayedHeader));
  return first ? now - std::clamp(WallTime(std::chrono::milliseconds(*first)), now - 10min, now) : request.underWay;
}

http::Response refuse(const std::string& source, const std::string& why, int status = 400) {
  log::info("refused a report from " + source + ": " + why);
  return http::textResponse(status, why);
}

http::Response responseTo(const run::Answer& answer, const std::string& source, ReportRoute::Rules rules) {
  if (answer.status == run::Answer::Status::Stored) return http::textResponse(200, "OK");
  if (answer.status == run::Answer::Status::TryAgain) return http::busy(answer.why);
  const bool gone = rules == ReportRoute::Rules::V3 && answer.status == run::Answer::Status::TooLate;
  return refuse(source, answer.why, gone ? 410 : 400);
}

std::string findV3Problem(const http::Request& request, const run::Report& report) {
  if (runUuid(request).empty()) return "the header kh-run-uuid must hold the run's uuid, $KH_RUN_UUID";
  return report.saysOk && !report.errors.empty() ? "a report with ok: true cannot have errors" : "";
}

}  // namespace

void ReportRoute::serve(const http::Request& request, Rules rules, const http::Respond& respond) {
  // Clients probe the URL before they start.
  if (request.method == "GET" || request.method == "HEAD") {
    respond(http::textResponse(200, "POST a check's report here"));
    return;
  }
  if (request.method != "POST" && request.method != "PUT") {
    respond(http::wrongMethod("GET, POST"));
    return;
  }
  Expected<run::Report> report = run::parseReport(request.body);
  std::string problem = report ? "" : report.error();
  if (report && rules == Rules::V3) problem = findV3Problem(request, *report);
  if (!problem.empty()) {
    respond(refuse(request.source, problem));
    return;
  }
  // The replica that relayed this report still holds it, and will try another replica.
  if (request.headers.contains(kRelayedHeader) && !api_.health().outage().empty()) {
    respond(http::textResponse(503, "this replica cannot use the API server either"));
    return;
  }
  submit(request, rules, std::move(*report), respond);
}

/// If no watch has shown the run yet, the route decides its kind, as each kind's pods report to their own route.
bool ReportRoute::isHealthChecks(const http::Request& request, Rules rules) const {
  const std::string uuid = runUuid(request);
  if (uuid.empty() || v2Reports_.knows(uuid)) return false;
  return v3Reports_.knows(uuid) ||
         (v3Reports_.mayBeInUse() && (rules == Rules::V3 || request.headers.contains(kRelayedV3Header)));
}

void ReportRoute::submit(const http::Request& request, Rules rules, run::Report report, const http::Respond& respond) {
  const std::string uuid = runUuid(request);
  const WallTime now = api_.loop().wall();
  const bool relayed = request.headers.contains(kRelayedHeader);
  // Anyone else could date a report back to when a run was open, and the page shows the uuids of closed ones.
  const Duration age = relayed && isReplica_(request.source) ? ageOfCopy(request, now) : request.underWay;
  // Owned by the answer's callback, so that relaying ends with the answer.
  const auto relaying = std::make_shared<Handle>();
  const bool v3 = isHealthChecks(request, rules);
  run::Reports& reports = v3 ? v3Reports_ : v2Reports_;
  const run::Reports::Id id =
      reports.submit(std::move(report), {.uuid = uuid, .address = request.source, .underWay = age, .relayed = relayed},
                     [source = request.source, rules, respond, relaying](const run::Answer& answer) {
                       respond(responseTo(answer, source, rules));
                     });
  // Another replica would see our address, not the pod's.
  if (uuid.empty() || relayed) return;
  *relaying =
      relay_.pass(uuid, v3, request.body, after(now, -age), [&reports, id] { reports.noteStoredElsewhere(id); });
}

}  // namespace kh::web
