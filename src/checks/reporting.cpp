#include "checks/reporting.h"

#include <algorithm>

#include "base/backoff.h"
#include "base/resident.h"
#include "base/rest_client.h"
#include "base/url.h"

namespace kh::checks {
namespace {

constexpr Duration kTimeWithoutDeadline = 5min;
constexpr Duration kLongestReportReserve = 5s;
// The operator holds a report for up to 25 s.
constexpr Duration kAttemptTimeout = 30s;
// The operator takes a report until 2 s after the deadline.
constexpr Duration kLateness = 2s;
constexpr Duration kShortestPatience = 10s;
constexpr Duration kPatienceWithoutDeadline = 1min;

std::optional<Duration> timeToDeadline(Context& context) {
  const std::int64_t deadline = parseInteger(context.variables.text("KH_CHECK_RUN_DEADLINE", "")).value_or(0);
  if (deadline <= 0) return std::nullopt;
  const WallTime now = context.steps.loop().wall();
  const std::int64_t seconds = std::min(deadline, unixSeconds(now + std::chrono::days(365)));
  return WallTime(std::chrono::seconds(seconds)) - now;
}

void send(Context& context, const std::vector<std::string>& errors) {
  const Expected<Link> link = parseLink(context.variables.text("KH_REPORTING_URL"));
  if (!link) throw Failure("the variable KH_REPORTING_URL is not a URL: " + link.error());
  HttpRequest request{.method = "POST",
                      .target = link->target,
                      // The Service chooses a replica for each connection, and another may fare better.
                      .headers = {{"content-type", "application/json"}, {"connection", "close"}},
                      .body = JsonObject().boolean("OK", errors.empty()).texts("Errors", errors).str(),
                      .timeout = kAttemptTimeout};
  if (context.variables.has("KH_RUN_UUID")) request.headers["kh-run-uuid"] = context.variables.text("KH_RUN_UUID");
  Sequence& steps = context.steps;
  steps.limit(std::max(timeToDeadline(context).value_or(kPatienceWithoutDeadline) + kLateness, kShortestPatience));
  const auto client = makeRestClient(steps.loop(), {.url = link->origin});
  std::string activity = "reporting to " + link->shown;
  for (Backoff backoff;; steps.sleep(activity, backoff.next(steps.loop(), 2s))) {
    const HttpResponse response = steps.send(activity, *client, request);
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

int report(Context& context, const std::vector<std::string>& errors) try {
  send(context, errors);
  return 0;
} catch (const Failure& failure) {
  printLine(stderr, "kuberhealthy: cannot report: " + printable(failure.what()));
  return 1;
}

}  // namespace

int performAndReport(const std::function<void(Context&)>& check) {
  Context context(processEnvironment());
  releaseStartUpPages();
  const Duration time = timeToDeadline(context).value_or(kTimeWithoutDeadline);
  const std::vector<std::string> errors =
      context.perform(check, time - std::clamp<Duration>(time / 5, 0s, kLongestReportReserve));
  if (errors.empty()) printLine(stdout, "OK");
  for (const std::string& error : errors) printLine(stdout, "FAILED: " + printable(error));
  // A check that was told to stop has learnt nothing about the cluster.
  if (context.steps.wasSignalled()) return 1;
  if (context.variables.has("KH_REPORTING_URL")) return report(context, errors);
  return errors.empty() ? 0 : 1;
}

int reportOnly(const std::vector<std::string>& errors) {
  Context context(processEnvironment());
  return report(context, errors);
}

}  // namespace kh::checks
