#include <algorithm>
#include <iterator>
#include <set>

#include "cli/cluster_reader.h"
#include "cli/commands.h"
#include "cli/measurements_table.h"
#include "cli/table.h"
#include "http/client/blocking.h"
#include "http/client/proxy.h"
#include "http/client/rest_client.h"
#include "http/url.h"
#include "status/snapshot.h"
#include "status/standstill.h"
#include "web/pages/status_page.h"

namespace kh::cli {
namespace {

constexpr std::size_t kLargestPageMiB = 1024;
constexpr std::size_t kLongestErrorsInTable = 2048;

/// v2's page, which says only whether a check is OK, and beside it each check's state, where the operator tells that.
struct Reading {
  std::string page;
  /// The states, keyed by the kind's column and the check's key on the page.
  std::map<std::pair<std::string, std::string>, std::string> states;
  std::multimap<std::string, run::SharedMeasurements> measurements;
  /// The namespace that was read in place of the whole cluster, if one was.
  std::string onlyNamespace;

  void note(run::Kind kind, const std::string& key, std::string_view state) {
    const char* column = kind == run::Kind::KhJob ? "job" : "check";
    if (!states.emplace(std::pair(column, key), state).second) states[{column, key + " (HealthCheck)"}] = state;
  }
};

/// Lists in the namespace `scope`, or in all if that is empty, and keeps the checks of `namespaces`.
status::Snapshot takeSnapshot(kube::BlockingClient& client, const std::string& scope,
                              const std::vector<std::string>& namespaces) {
  const ClusterReader reader(client.steps(), client, scope);
  const Caches& caches = reader.caches;
  if (caches.checks.cache().access() == kube::Reflector::Access::Forbidden)
    throw ReadingForbidden(caches.checks.cache().problem());
  for (const std::string& problem : reader.blindSpots())
    printLine(stderr, "kuberhealthy: not shown: " + printable(problem));
  status::Snapshot snapshot = status::takeSnapshot(caches.kinds(), caches.dependencies, reader.settings, nullptr,
                                                   {.namespaces = namespaces}, client.steps().loop().wall());
  snapshot.ready = caches.syncedOrUnavailable();
  // With a pod under way, the operator may be holding runs back by a limit that we do not know.
  if (snapshot.standstillSince && !caches.hasPodUnderWay())
    snapshot.problems.push_back(status::describeStandstill(*snapshot.standstillSince));
  return snapshot;
}

/// Lists in each namespace apart, and so needs no rights beyond them.
status::Snapshot joinSnapshots(kube::BlockingClient& client, const std::vector<std::string>& namespaces) {
  status::Snapshot whole{.time = client.steps().loop().wall(), .ready = true};
  for (const std::string& ns : std::set(namespaces.begin(), namespaces.end())) {
    status::Snapshot part = takeSnapshot(client, ns, {ns});
    std::ranges::move(part.problems, std::back_inserter(whole.problems));
    std::ranges::move(part.rows, std::back_inserter(whole.rows));
  }
  return whole;
}

Reading readingOf(const status::Snapshot& snapshot) {
  Reading reading{.page = web::drawStatusPage(snapshot)};
  for (const status::CheckStatus& row : snapshot.rows) {
    reading.note(row.check->kind, row.check->meta.key.str(), nameOf(row.state));
    if (row.measurements != nullptr)
      reading.measurements.emplace(row.check->meta.key.str(), row.stored->result.measurements);
  }
  return reading;
}

Reading readCluster(BlockingSteps& steps, const StatusOptions& options) {
  kube::BlockingClient client(steps, options.kubeconfig);
  if (options.namespaces.size() == 1) return readingOf(joinSnapshots(client, options.namespaces));
  try {
    return readingOf(takeSnapshot(client, "", options.namespaces));
  } catch (const ReadingForbidden&) {
    if (!options.namespaces.empty()) return readingOf(joinSnapshots(client, options.namespaces));
  }
  const std::string ns = client.defaultNamespace();
  printLine(stderr, "kuberhealthy: you may not list the checks of all namespaces, so this reads only " + printable(ns) +
                        "; -n names others");
  Reading reading = readingOf(joinSnapshots(client, {ns}));
  reading.onlyNamespace = ns;
  return reading;
}

/// Streams the page, as long errors or many targets can take it past the limit for other responses.
HttpResponse download(BlockingSteps& steps, HttpClient& client, const Link& link) {
  std::string body;
  HttpResponse response =
      awaitResponse(steps, "asking " + link.shown, client, {.target = link.target, .timeout = 1min},
                    [&body](std::string_view piece) { return (body += piece).size() <= kLargestPageMiB << 20U; });
  if (body.size() > kLargestPageMiB << 20U) {
    response.failure =
        "the page is larger than the limit of " + std::to_string(kLargestPageMiB) + " MiB; give --namespace";
  }
  if (response.ok()) response.body = std::move(body);
  return response;
}

Reading readPage(BlockingSteps& steps, const StatusOptions& options) {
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
  HttpResponse response = download(steps, *client, *link);
  if (response.status == 0) throw Failure("cannot read " + link->shown + ": " + response.failure);
  const JsonDocument page(response.body);
  if (!page.root()["OK"] || !page.root()["JobDetails"].isObject()) {
    throw Failure(link->shown + " is not Kuberhealthy's status page at /; it answered with status " +
                  std::to_string(response.status));
  }
  Reading reading{.page = std::move(response.body)};
  const std::size_t query = link->target.find('?');
  const Expected<Link> overview = resolveLink(
      *link, "ui/checks?measurements=true" + (query == std::string::npos ? "" : "&" + link->target.substr(query + 1)));
  if (!overview || options.output == "json") return reading;
  const JsonDocument states(download(steps, *client, *overview).body);
  for (const JsonView check : states.root()["checks"].items()) {
    const std::optional<run::Kind> kind = run::parseKind(check["kind"].text());
    const std::string key = check["namespace"].text() + "/" + check["name"].text();
    if (kind && check["checkState"]) reading.note(*kind, key, check["checkState"].text());
    reading.measurements.emplace(key, run::readMeasurements(check["measurements"], std::nullopt));
  }
  return reading;
}

std::string describeAge(std::optional<WallTime> time, WallTime now) {
  if (!time) return "never";
  const std::int64_t seconds = std::max<std::int64_t>(unixSeconds(now) - unixSeconds(*time), 0);
  for (const auto& [unit, size] : {std::pair{"d", 86400}, {"h", 3600}, {"m", 60}}) {
    if (seconds / size >= 2) return std::to_string(seconds / size) + unit + " ago";
  }
  return std::to_string(seconds) + "s ago";
}

/// The page's verdict wins over the states, which may have been read later and which v2 does not serve.
std::string describeState(bool ok, const std::string& state) {
  if (!ok) return state == "stale" || state == "blocked" ? state : "failing";
  return state == "unconfirmed" || state == "suspended" ? state : "passing";
}

std::string describeErrors(JsonView errors) {
  std::string text = join(errors.texts(), "; ");
  if (text.size() <= kLongestErrorsInTable) return text;
  return std::string(cutUtf8(text, kLongestErrorsInTable)) + "... (-o json has more)";
}

void printTables(JsonView page, Reading& reading, bool allTargets, WallTime now) {
  auto& states = reading.states;
  std::vector<Line> lines;
  std::set<std::string_view> explained;
  for (const auto& [section, kind] : {std::pair{"CheckDetails", "check"}, {"JobDetails", "job"}}) {
    for (const auto& [key, details] : page[section].members()) {
      for (const JsonView error : details["Errors"].items()) explained.insert(error.text());
      const auto took = parseDuration(details["RunDuration"].text());
      const auto state = states.extract({kind, std::string(key)});
      lines.push_back({details["OK"].isTrue() ? "ok" : "FAILING", std::string(key), kind,
                       describeState(details["OK"].isTrue(), state ? state.mapped() : ""),
                       describeAge(details["LastRun"].time(), now),
                       took ? formatDuration(std::chrono::round<std::chrono::milliseconds>(*took)) : "-",
                       describeErrors(details["Errors"])});
    }
  }
  const auto failing = std::ranges::count(lines, "FAILING", [](const Line& line) { return line.front(); });
  const std::string count = lines.empty()
                                ? "no check has a result"
                                : std::to_string(failing) + " of " + std::to_string(lines.size()) + " failing";
  std::ranges::sort(lines);
  for (const auto& [check, state] : states) lines.push_back({"-", check.second, check.first, state, "-", "-", ""});
  if (!lines.empty()) {
    lines.insert(lines.begin(), {"RESULT", "NAME", "KIND", "STATE", "LAST RUN", "TOOK", "ERRORS"});
    printAligned(lines);
    printLine(stdout, "");
  }
  printMeasurements(reading.measurements, allTargets);
  for (const JsonView error : page["Errors"].items()) {
    if (!explained.contains(error.text())) printLine(stdout, printable(error.text()));
  }
  const std::string scope = reading.onlyNamespace.empty() ? "" : " in " + printable(reading.onlyNamespace);
  printLine(stdout, (page["OK"].isTrue() ? "Healthy: " : "Unhealthy: ") + count + scope);
}

}  // namespace

int showStatus(const StatusOptions& options) {
  BlockingSteps steps;
  Reading reading = options.url.empty() ? readCluster(steps, options) : readPage(steps, options);
  const JsonDocument page(reading.page);
  // A mistyped namespace must not pass a gate.
  const bool empty = page.root()["CheckDetails"].members().empty() && page.root()["JobDetails"].members().empty();
  const std::string scope = options.namespaces.empty() ? reading.onlyNamespace : join(options.namespaces, ", ");
  if (empty && page.root()["OK"].isTrue() && !scope.empty()) throw Failure("no check has a result in " + scope);
  if (options.output == "json") {
    printLine(stdout, trim(reading.page));
  } else {
    printTables(page.root(), reading, options.allTargets, steps.loop().wall());
  }
  return page.root()["OK"].isTrue() ? 0 : kFailed;
}

}  // namespace kh::cli
