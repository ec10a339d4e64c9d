#include "web/report_route.h"

#include "base/log.h"
#include "run/claims.h"

namespace kh::web {
namespace {

std::string runUuid(const Request& request) {
  const auto header = request.headers.find("kh-run-uuid");
  const std::string uuid = header == request.headers.end() ? "" : lowerCase(trim(header->second));
  return run::isUuid(uuid) ? uuid : "";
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

void serveReport(run::Reports& reports, const Request& request, Respond respond) {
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
  reports.submit(std::move(*report),
                 {.uuid = runUuid(request), .address = request.source, .underWay = request.underWay},
                 [source = request.source, tell = std::move(respond)](const run::Answer& answer) {
                   tell(responseTo(answer, source));
                 });
}

}  // namespace kh::web
