#include <algorithm>
#include <array>
#include <set>

#include "base/rest_client.h"
#include "base/url.h"
#include "kube/proxy.h"
#include "operator/commands/commands.h"
#include "operator/commands/visit.h"
#include "operator/overview.h"
#include "web/status_page.h"

namespace kh::commands {
namespace {

constexpr std::size_t kLargestPageMiB = 1024;
constexpr std::size_t kLongestErrorsInTable = 2048;

using Line = std::array<std::string, 6>;

std::string readCluster(Sequence& steps, const StatusOptions& options) {
  kube::Session session(steps, options.kubeconfig);
  const Visit visit(steps, session, options.namespaces.size() == 1 ? options.namespaces.front() : "");
  if (visit.cluster.checks.cache().access() == kube::Reflector::Access::Forbidden)
    throw Failure(visit.cluster.checks.cache().problem());
  for (const std::string& problem : visit.blindSpots())
    printLine(stderr, "kuberhealthy: not shown: " + printable(problem));
  const khstate::Snapshot snapshot =
      control::SnapshotBuilder(visit.cluster, visit.settings, nullptr, {.namespaces = options.namespaces})
          .finishAsCommand();
  LazyText::Position start;
  return web::drawStatusPage(snapshot).read(start, SIZE_MAX / 2);
}

/// As a stream, as a page with long errors is larger than any other answer may be.
HttpResponse download(Sequence& steps, HttpClient& client, const Link& link) {
  HttpResponse page;
  std::string body;
  steps.await("asking " + link.shown, [&](const std::function<void()>& done) {
    const auto receive = [&, done](std::string_view data) {
      if (body.size() <= kLargestPageMiB << 20U) {
        body += data;
        return;
      }
      page.failure =
          "the page is larger than the limit of " + std::to_string(kLargestPageMiB) + " MiB; give --namespace";
      done();
    };
    return client.stream({.target = link.target, .timeout = 1min}, {.onData = receive},
                         [&, done](const HttpResponse& response) {
                           if (page.failure.empty()) page = response;
                           done();
                         });
  });
  if (page.ok()) page.body = std::move(body);
  return page;
}

std::string readPage(Sequence& steps, const StatusOptions& options) {
  Expected<Link> link = parseLink(options.url);
  if (!link) throw Failure("expected a URL such as http://localhost:8080: " + link.error());
  // Any path that is no route is the JSON page, while `/` may be the web page.
  if (link->target == "/") link->target = "/status";
  if (!options.namespaces.empty()) {
    link->target += (link->target.find('?') == std::string::npos ? "?namespace=" : "&namespace=") +
                    percentEncode(join(options.namespaces, ","));
  }
  const Expected<std::string> proxy = kube::chooseProxy(link->server, "", processEnvironment());
  if (!proxy) throw Failure(proxy.error());
  const auto client = makeRestClient(steps.loop(), {.url = link->origin, .proxyUrl = *proxy});
  HttpResponse response = download(steps, *client, *link);
  if (response.status == 0) throw Failure("cannot read " + link->shown + ": " + response.failure);
  const JsonDocument page(response.body);
  if (!page.root()["OK"] || !page.root()["JobDetails"].isObject()) {
    throw Failure(link->shown + " is not Kuberhealthy's status page at /; it answered with status " +
                  std::to_string(response.status));
  }
  return std::move(response.body);
}

std::string describeAge(std::optional<WallTime> time, WallTime now) {
  if (!time) return "never";
  const std::int64_t seconds = std::max<std::int64_t>(unixSeconds(now) - unixSeconds(*time), 0);
  for (const auto& [unit, size] : {std::pair{"d", 86400}, {"h", 3600}, {"m", 60}}) {
    if (seconds / size >= 2) return std::to_string(seconds / size) + unit + " ago";
  }
  return std::to_string(seconds) + "s ago";
}

void printAligned(const std::vector<Line>& lines) {
  std::array<std::size_t, std::tuple_size_v<Line>> widths{};
  for (const Line& line : lines) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths.at(column) = std::max(widths.at(column), line.at(column).size());
  }
  for (const Line& line : lines) {
    std::string text;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      text.append(line.at(column)).append(widths.at(column) + 2 - line.at(column).size(), ' ');
    }
    printLine(stdout, printable(trim(text)));
  }
}

void printTable(JsonView page, WallTime now) {
  std::vector<Line> lines;
  std::set<std::string_view> explained;
  for (const auto& [section, kind] : {std::pair{"CheckDetails", "check"}, {"JobDetails", "job"}}) {
    for (const auto& [key, details] : page[section].members()) {
      for (const JsonView error : details["Errors"].items()) explained.insert(error.text());
      std::string errors = join(details["Errors"].texts(), "; ");
      if (errors.size() > kLongestErrorsInTable)
        errors = std::string(cutUtf8(errors, kLongestErrorsInTable)) + "... (-o json has it all)";
      const auto took = parseDuration(details["RunDuration"].text());
      lines.push_back({details["OK"].isTrue() ? "ok" : "FAILING", std::string(key), kind,
                       describeAge(details["LastRun"].time(), now),
                       took ? formatDuration(std::chrono::round<std::chrono::milliseconds>(*took)) : "-", errors});
    }
  }
  std::ranges::sort(lines);
  const auto failing = std::ranges::count(lines, "FAILING", [](const Line& line) { return line.front(); });
  const std::string count = lines.empty()
                                ? "no check has a result"
                                : std::to_string(failing) + " of " + std::to_string(lines.size()) + " failing";
  if (!lines.empty()) {
    lines.insert(lines.begin(), {"STATE", "NAME", "KIND", "LAST RUN", "TOOK", "ERRORS"});
    printAligned(lines);
    printLine(stdout, "");
  }
  for (const JsonView error : page["Errors"].items()) {
    if (!explained.contains(error.text())) printLine(stdout, printable(error.text()));
  }
  printLine(stdout, (page["OK"].isTrue() ? "Healthy: " : "Unhealthy: ") + count);
}

}  // namespace

int status(const StatusOptions& options) {
  Sequence steps;
  const std::string text = options.url.empty() ? readCluster(steps, options) : readPage(steps, options);
  const JsonDocument page(text);
  // A mistyped namespace must not pass a gate.
  const bool empty = page.root()["CheckDetails"].keys().empty() && page.root()["JobDetails"].keys().empty();
  if (empty && page.root()["OK"].isTrue() && !options.namespaces.empty())
    throw Failure("no check has a result in " + join(options.namespaces, ", "));
  if (options.output == "json") {
    printLine(stdout, trim(text));
  } else {
    printTable(page.root(), steps.loop().wall());
  }
  return page.root()["OK"].isTrue() ? 0 : kFailed;
}

}  // namespace kh::commands
