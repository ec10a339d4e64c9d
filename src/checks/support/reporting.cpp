#include "checks/support/reporting.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/async/backoff.h"
#include "http/client/blocking.h"
#include "http/client/rest_client.h"
#include "http/url.h"
#include "run/reports/report.h"

namespace kh::checks {
namespace {

// The operator holds a report for up to 25 s.
constexpr Duration kAttemptTimeout = 30s;
// The operator takes a report until 2 s after the deadline.
constexpr Duration kLateness = 2s;
constexpr Duration kShortestPatience = 10s;
constexpr Duration kPatienceWithoutDeadline = 1min;

constexpr const char* kTerminationLog = "/dev/termination-log";
// The kubelet keeps 4 KiB for a container, but only 12 KiB for all of a pod's.
constexpr std::size_t kLongestTerminationMessage = 3000;
// With a termination message to fall back on, waiting longer would only keep the result from the operator.
constexpr Duration kPatienceInPod = 30s;
// The kubelet must tell of the pod's end before the run's deadline does.
constexpr Duration kTimeToEnd = 2s;

std::string bodyOf(const std::vector<std::string>& errors) {
  return JsonObject().boolean("OK", errors.empty()).texts("Errors", errors).str();
}

Duration patience(Context& context, bool hasTerminationLog) {
  const Duration left = timeToDeadline(context).value_or(kPatienceWithoutDeadline);
  if (hasTerminationLog) return std::clamp(left - kTimeToEnd, kTimeToEnd, kPatienceInPod);
  return std::max(left + kLateness, kShortestPatience);
}

void leaveAsTerminationMessage(std::vector<std::string> errors) {
  const std::string note = " [cut to fit the pod's termination message]";
  const std::size_t room = kLongestTerminationMessage - run::kUndeliveredReport.size() - note.size();
  if (bodyOf(errors).size() > room) {
    while (errors.size() > 1 && bodyOf(errors).size() > room) errors.pop_back();
    while (bodyOf(errors).size() > room) errors[0].resize(cutUtf8(errors[0], errors[0].size() * 9 / 10).size());
    errors.back() += note;
  }
  std::ofstream(kTerminationLog) << run::kUndeliveredReport << bodyOf(errors);
}

void send(Context& context, const std::vector<std::string>& errors) {
  const Expected<Link> link = parseLink(context.variables.text("KH_REPORTING_URL"));
  if (!link) throw Failure("the variable KH_REPORTING_URL is not a URL: " + link.error());
  HttpRequest request{.method = "POST",
                      .target = link->target,
                      // The Service chooses a replica for each connection, and another may fare better.
                      .headers = {{"content-type", "application/json"}, {"connection", "close"}},
                      .body = bodyOf(errors),
                      .timeout = kAttemptTimeout};
  if (context.variables.has("KH_RUN_UUID")) request.headers["kh-run-uuid"] = context.variables.text("KH_RUN_UUID");
  BlockingSteps& steps = context.steps;
  const auto client = makeRestClient(steps.loop(), {.url = link->origin});
  std::string activity = "reporting to " + link->shown;
  for (Backoff backoff;; steps.sleep(activity, backoff.next(steps.loop(), 2s))) {
    const HttpResponse response = awaitResponse(steps, activity, *client, request);
    if (response.ok()) return;
    const std::string why = response.status == 0
                                ? response.failure
                                : "status " + std::to_string(response.status) + ", " + quote(trim(response.body));
    if (response.status != 0 && response.status != 408 && response.status != 429 && response.status < 500) {
      throw Failure(link->shown + " refused the report: " + why);
    }
    activity = "reporting to " + link->shown + ": " + why;
  }
}

}  // namespace

std::optional<Duration> timeToDeadline(Context& context) {
  const std::int64_t deadline = parseInteger(context.variables.text("KH_CHECK_RUN_DEADLINE", "")).value_or(0);
  if (deadline <= 0) return std::nullopt;
  const WallTime now = context.steps.loop().wall();
  const std::int64_t seconds = std::min(deadline, unixSeconds(now + std::chrono::days(365)));
  return WallTime(std::chrono::seconds(seconds)) - now;
}

int report(Context& context, const std::vector<std::string>& errors) {
  const bool hasTerminationLog = access(kTerminationLog, W_OK) == 0;
  context.steps.limit(patience(context, hasTerminationLog));
  try {
    send(context, errors);
    return 0;
  } catch (const Failure& failure) {
    printLine(stderr, "kuberhealthy: cannot report: " + printable(failure.what()));
    if (hasTerminationLog) leaveAsTerminationMessage(errors);
    return 1;
  }
}

}  // namespace kh::checks
