#include <algorithm>
#include <filesystem>

#include "base/rest_client.h"
#include "base/url.h"
#include "checks/catalog.h"
#include "kube/proxy.h"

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

std::string withoutDotSegments(const std::string& target) {
  const std::size_t query = std::min(target.find('?'), target.size());
  return std::filesystem::path(target.substr(0, query)).lexically_normal().string() + target.substr(query);
}

Expected<Link> redirect(const Link& from, const std::string& location) {
  if (location.starts_with("//")) return parseLink(from.origin.substr(0, from.origin.find("//")) + location);
  if (location.starts_with('/')) return parseLink(from.origin + location);
  if (location.find("://") < location.find_first_of("?#")) return parseLink(location);
  const std::string path = from.target.substr(0, from.target.find('?'));
  return parseLink(from.origin + (location.starts_with('?') ? path : path.substr(0, path.rfind('/') + 1)) + location);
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
      Expected<Link> next = redirect(link, response.headers["location"]);
      if (!next) return "it redirects to an unusable URL: " + next.error();
      link = std::move(*next);
      if (link.target.find("/.") < link.target.find('?')) link.target = withoutDotSegments(link.target);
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
      const Expected<std::string> proxy = kube::chooseProxy(link.server, "", processEnvironment());
      if (!proxy) throw Failure(proxy.error());
      client_.reset();
      client_ = makeRestClient(context_.steps.loop(), {.url = link.origin, .proxyUrl = *proxy});
    }
    request.target = link.target;
    HttpResponse answer;
    context_.steps.await("asking " + link.shown, [&](const std::function<void()>& done) {
      return client_->stream(request, {.onData = [&search](std::string_view piece) { search.feed(piece); }},
                             [&, done](const HttpResponse& response) {
                               search.feed(response.body);
                               answer = {
                                   .status = response.status, .headers = response.headers, .failure = response.failure};
                               done();
                             });
    });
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
