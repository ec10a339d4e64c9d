#include <algorithm>
#include <array>
#include <set>

#include "cli/cluster_reader.h"
#include "cli/commands.h"
#include "http/client/blocking.h"
#include "http/client/proxy.h"
#include "http/client/rest_client.h"
#include "http/url.h"
#include "status/snapshot_builder.h"
#include "web/pages/status_page.h"

namespace kh::cli {
namespace {

constexpr std::size_t kLargestPageMiB = 1024;
constexpr std::size_t kLongestErrorsInTable = 2048;

using Line = std::array<std::string, 6>;

std::string readCluster(BlockingSteps& steps, const StatusOptions& options) {
  kube::BlockingClient client(steps, options.kubeconfig);
  const ClusterReader reader(steps, client, options.namespaces.size() == 1 ? options.namespaces.front() : "");
  if (reader.caches.checks.cache().access() == kube::Reflector::Access::Forbidden)
    throw Failure(reader.caches.checks.cache().problem());
  for (const std::string& problem : reader.blindSpots())
    printLine(stderr, "kuberhealthy: not shown: " + printable(problem));
  const Caches& caches = reader.caches;
  status::Snapshot snapshot =
      status::SnapshotBuilder({.time = steps.loop().wall(), .ready = caches.syncedOrUnavailable()}, caches.kinds(),
                              reader.settings, nullptr, {.namespaces = options.namespaces})
          .advance()
          .value();
  // With a pod under way, the operator may be holding runs back by a limit that we do not know.
  if (snapshot.standstillSince && !caches.hasPodUnderWay())
    snapshot.problems.push_back(status::describeStandstill(*snapshot.standstillSince));
  LazyText::Position start;
  return web::drawStatusPage(snapshot).read(start, SIZE_MAX / 2);
}

std::string readPage(BlockingSteps& steps, const StatusOptions& options) {
  Expected<Link> link = parseLink(options.url);
  if (!link) throw Failure("expected a URL such as http://localhost:8080: " + link.error());
  // Any path that is no route is the JSON page, while `/` may be the web page.
  if (link->target == "/") link->target = "/status";
  if (!options.namespaces.empty()) {
    link->target += (link->target.find('?') == std::string::npos ? "?namespace=" : "&namespace=") +
                    percentEncode(join(options.namespaces, ","));
  }
  const Expected<std::string> proxy = chooseProxy(link->server, "", processEnvironment());
  if (!proxy) throw Failure(proxy.error());
  const auto client = makeRestClient(steps.loop(), {.url = link->origin, .proxyUrl = *proxy});
  // As a stream, as a page with long errors is larger than any other answer may be.
  std::string body;
  HttpResponse response =
      awaitResponse(steps, "asking " + link->shown, *client, {.target = link->target, .timeout = 1min},
                    [&body](std::string_view piece) { return (body += piece).size() <= kLargestPageMiB << 20U; });
  if (body.size() > kLargestPageMiB << 20U) {
    response.failure =
        "the page is larger than the limit of " + std::to_string(kLargestPageMiB) + " MiB; give --namespace";
  }
  if (response.ok()) response.body = std::move(body);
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

int showStatus(const StatusOptions& options) {
  BlockingSteps steps;
  const std::string text = options.url.empty() ? readCluster(steps, options) : readPage(steps, options);
  const JsonDocument page(text);
  // A mistyped namespace must not pass a gate.
  const bool empty = page.root()["CheckDetails"].members().empty() && page.root()["JobDetails"].members().empty();
  if (empty && page.root()["OK"].isTrue() && !options.namespaces.empty())
    throw Failure("no check has a result in " + join(options.namespaces, ", "));
  if (options.output == "json") {
    printLine(stdout, trim(text));
  } else {
    printTable(page.root(), steps.loop().wall());
  }
  return page.root()["OK"].isTrue() ? 0 : kFailed;
}

}  // namespace kh::cli
