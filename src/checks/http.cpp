#include <algorithm>

#include "checks/catalog.h"
#include "http/client/blocking.h"
#include "http/client/proxy.h"
#include "http/client/rest_client.h"
#include "http/url.h"

namespace kh::checks {
namespace {

constexpr int kMostRedirects = 10;
constexpr std::int64_t kMany = 1'000'000;

struct Plan {
  Link link;
  HttpRequest request;
  /// Nothing is any status.
  std::optional<int> status;
  std::string wantedText;
};

/// Finds a text in a body of any length, holding little more than that text.
struct Search {
  std::string wanted;
  std::string tail;
  bool found = wanted.empty();

  void feed(std::string_view piece) {
    if (found) return;
    tail += piece;
    found = tail.find(wanted) != std::string::npos;
    tail.erase(0, tail.size() - std::min(tail.size(), wanted.size()));
  }
};

Plan readPlan(const Variables& variables) {
  // v2 has a second check, of content alone, which names its URL differently and takes any status.
  const bool contentOnly = !variables.has("CHECK_URL") && variables.has("TARGET_URL");
  const std::string source = contentOnly ? "TARGET_URL" : "CHECK_URL";
  const Expected<Link> link = parseLink(variables.text(source));
  if (!link) throw Failure("the variable " + source + " is not an http or https URL: " + link.error());
  Plan plan{.link = *link,
            .request = {.method = variables.text("REQUEST_TYPE", "GET"),
                        .headers = {{"user-agent", "kuberhealthy"}, {"connection", "close"}},
                        .timeout = variables.duration("TIMEOUT_DURATION", 30s)},
            .wantedText = variables.verbatim("TARGET_STRING")};
  // As in Go, 0 is no limit but the check's own.
  if (plan.request.timeout == 0s) plan.request.timeout = 24h;
  if (contentOnly && plan.wantedText.empty()) throw Failure("the variable TARGET_STRING is not set");
  const std::vector<std::string> methods = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"};
  if (std::ranges::count(methods, plan.request.method) == 0)
    variables.refuse("REQUEST_TYPE", "one of " + join(methods, ", "));
  if (plan.request.method != "GET" && plan.request.method != "HEAD") {
    plan.request.body = variables.has("REQUEST_BODY") ? variables.verbatim("REQUEST_BODY") : "{}";
    if (JsonDocument(plan.request.body).root()) plan.request.headers["content-type"] = "application/json";
  }
  const auto status = static_cast<int>(variables.integer("EXPECTED_STATUS_CODE", 0, 599, 0));
  if (status != 0 || !contentOnly) plan.status = status == 0 ? 200 : status;
  return plan;
}

class Prober {
 public:
  Prober(Context& context, Plan plan) : context_(context), plan_(std::move(plan)) {}

  /// What was wrong with one request; empty if nothing.
  std::string probe() {
    Link link = plan_.link;
    HttpRequest request = plan_.request;
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
      Search search{.wanted = plan_.wantedText};
      HttpResponse response = fetch(link, request, search);
      const int status = response.status;
      if (status == 0) return response.failure;
      if (status / 100 != 3 || status == plan_.status || !response.headers.contains("location")) {
        if (status != plan_.status.value_or(status)) {
          return "the status is " + std::to_string(status) + ", not " + std::to_string(*plan_.status);
        }
        return search.found ? "" : "the body does not contain " + quote(plan_.wantedText);
      }
      Expected<Link> next = resolveLink(link, response.headers["location"]);
      if (!next) return "it redirects to an unusable URL: " + next.error();
      link = std::move(*next);
      if (status < 307 && request.method != "HEAD") {
        request.method = "GET";
        request.body.clear();
      }
    }
    return "it redirects more than " + std::to_string(kMostRedirects) + " times";
  }

 private:
  HttpResponse fetch(const Link& link, HttpRequest request, Search& search) {
    // One client at a time, as each holds the system's authorities.
    if (std::exchange(origin_, link.origin) != link.origin) {
      const Expected<std::string> proxy = chooseProxy(link.server, "", processEnvironment());
      if (!proxy) throw Failure(proxy.error());
      client_.reset();
      client_ = makeRestClient(context_.steps.loop(), {.url = link.origin, .proxyUrl = *proxy});
    }
    request.target = link.target;
    HttpResponse answer =
        awaitResponse(context_.steps, "asking " + link.shown, *client_, request, [&search](std::string_view piece) {
          search.feed(piece);
          return true;
        });
    search.feed(answer.body);
    return answer;
  }

  Context& context_;
  Plan plan_;
  std::string origin_;
  std::unique_ptr<HttpClient> client_;
};

}  // namespace

void checkHttp(Context& context) {
  const Variables& variables = context.variables;
  const Plan plan = readPlan(variables);
  // v2 takes 0 for the default of each, and with a COUNT of 0 passes without asking.
  const std::int64_t count = std::max<std::int64_t>(variables.integer("COUNT", 0, kMany, 1), 1);
  const std::chrono::seconds pause(variables.integer("SECONDS", 0, kMany, 0));
  const std::int64_t percent = variables.integer("PASSING_PERCENT", 0, 100, 100);
  const std::int64_t needed = std::max<std::int64_t>(count * (percent == 0 ? 100 : percent) / 100, 1);
  const std::string subject = plan.request.method + " " + plan.link.shown;

  Prober prober(context, plan);
  std::int64_t failed = 0;
  std::string lastProblem;
  for (std::int64_t number = 1; number <= count; ++number) {
    if (number > 1)
      context.steps.sleep("pausing before request " + std::to_string(number) + " to " + plan.link.shown, pause);
    const std::string problem = prober.probe();
    Context::say(subject + ": " + (problem.empty() ? "as expected" : problem));
    if (problem.empty()) continue;
    ++failed;
    lastProblem = problem;
  }
  if (count - failed >= needed) return;
  const std::string share = " (" + std::to_string(failed) + " of " + std::to_string(count) + " requests failed)";
  context.fail(subject + ": " + lastProblem + (count > 1 ? share : ""));
}

}  // namespace kh::checks
