#include "web/report_route.h"

#include <algorithm>

#include "base/log.h"
#include "run/claims.h"

namespace kh::web {
namespace {

std::string runUuid(const Request& request) {
  const auto header = request.headers.find("kh-run-uuid");
  const std::string uuid = header == request.headers.end() ? "" : lowerCase(trim(header->second));
  return run::isUuid(uuid) ? uuid : "";
}

Duration ageOf(const Request& request, WallTime now) {
  const auto header = request.headers.find(kRelayedHeader);
  const auto first = header == request.headers.end() ? std::nullopt : parseInteger(header->second);
  return first ? now - std::clamp(WallTime(std::chrono::milliseconds(*first)), now - 10min, now) : request.underWay;
}

Response refuse(const std::string& source, const std::string& why) {
  log::info("refused a report from " + source + ": " + why);
  return textResponse(400, why);
}

Response responseTo(const run::Answer& answer, const std::string& source) {
  if (answer.status == run::Answer::Status::Stored) return textResponse(200, "OK");
  if (answer.status != run::Answer::Status::TryAgain) return refuse(source, answer.why);
  Response response = textResponse(503, answer.why);
  response.headers["retry-after"] = "1";
  return response;
}

}  // namespace

void ReportRoute::serve(const Request& request, const Respond& respond) {
  // Clients probe the URL before they start.
  if (request.method == "GET" || request.method == "HEAD") {
    respond(textResponse(200, "POST a check's report here"));
    return;
  }
  if (request.method != "POST" && request.method != "PUT") {
    respond(wrongMethod("GET, POST"));
    return;
  }
  Expected<run::Report> report = run::parseReport(request.body);
  if (!report) {
    respond(refuse(request.source, report.error()));
    return;
  }
  // The replica that passed it on holds it, and will try another.
  if (request.headers.contains(kRelayedHeader) && !api_.outage().empty()) {
    respond(textResponse(503, "this replica cannot use the API server either"));
    return;
  }
  submit(request, std::move(*report), respond);
}

void ReportRoute::submit(const Request& request, run::Report report, const Respond& respond) {
  const std::string uuid = runUuid(request);
  const std::string body = JsonObject().boolean("OK", report.errors.empty()).texts("Errors", report.errors).str();
  const WallTime now = api_.loop().wall();
  const Duration age = ageOf(request, now);
  // Owned by the answer's callback, so that relaying ends with the answer.
  const auto relaying = std::make_shared<Handle>();
  const run::Reports::Id id = reports_.submit(
      std::move(report), {.uuid = uuid, .address = request.source, .underWay = age},
      [source = request.source, respond, relaying](const run::Answer& answer) { respond(responseTo(answer, source)); });
  // Another replica would see our address, not the pod's.
  if (uuid.empty() || request.headers.contains(kRelayedHeader)) return;
  *relaying = relay_.pass(uuid, body, after(now, -age), [this, id] { reports_.noteStoredElsewhere(id); });
}

}  // namespace kh::web
