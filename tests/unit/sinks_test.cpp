#include <random>

#include "config/reloader.h"
#include "influx/feed.h"
#include "influx/line_protocol.h"
#include "khjob/reaper.h"
#include "khstate/states.h"
#include "metrics/exposition.h"
#include "metrics/labels.h"
#include "run/errors.h"
#include "support/builders.h"
#include "support/scratch.h"
#include "support/virtual_loop.h"
#include "unit/catch.h"

using namespace kh;
using namespace kh::testing;

namespace {

std::string awkwardText(std::uint64_t seed, std::size_t mostPieces = 24) {
  static const Texts kPieces = {"a",  "n", " ", ",", "=",  "\\",   "\\",       "\"",           "'",   "\n", "\r",
                                "\t", "|", "}", "é", "😀", "\xff", "\xe2\x82", "\xed\xa0\x80", {'\0'}};
  std::mt19937_64 random(seed);
  std::string text = "x";
  for (std::size_t left = random() % mostPieces; left > 0; --left) text += kPieces[random() % kPieces.size()];
  return text;
}

/// InfluxDB has two ways to find a delimiter: it skips what follows a backslash, or looks back for one.
Texts splitUnescaped(std::string_view text, char delimiter, bool inPairs) {
  Texts parts(1);
  bool escaped = false;
  for (const char character : text) {
    if (character == delimiter && !escaped) {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
    escaped = character == '\\' && !(inPairs && escaped);
  }
  return parts;
}

/// Reads a label's value as Prometheus does, from just after its opening quote. Returns it and the rest of the line.
std::pair<std::string, std::string> readLabelValue(const std::string& text) {
  std::string value;
  std::size_t at = 0;
  for (; text.at(at) != '"' && text[at] != '\n'; ++at) {
    const bool escape = text[at] == '\\';
    at += escape ? 1 : 0;
    value += escape && text.at(at) == 'n' ? '\n' : text[at];
  }
  return {value, text.substr(at, text.find('\n', at) - at)};
}

struct Scrape {
  run::Workload workload = makeCheck();
  run::State state = reported(claimed(workload), kNoon);
  metrics::Figures figures;
  config::MetricsSettings settings;
  bool visible = true;

  [[nodiscard]] std::string page() const {
    const khstate::Row row{.workload = shared(workload),
                           .state = shared(state),
                           .visible = visible,
                           .ok = state.result.ok,
                           .showsStoredErrors = true};
    return metrics::draw({.time = kNoon + 90s, .ready = true, .master = "kh-0", .rows = {row}}, figures, settings)
        .held();
  }
  /// As a number, since versions of prometheus-cpp write them differently.
  [[nodiscard]] double value(const std::string& series) const {
    const std::string text = page();
    const std::string start = "\nkuberhealthy_" + series + " ";
    REQUIRE_THAT(text, mentions(start));
    return std::stod(text.substr(text.find(start) + start.size()));
  }
};

struct Forwarding {
  LogLines log;
  VirtualLoop loop;
  config::InfluxSettings settings{.enabled = true, .url = "http://influx:8086", .database = "k h"};
  ScriptedHttp* http = nullptr;
  std::string url;
  influx::Forwarder forwarder{loop, [this](const Endpoint& endpoint) {
                                auto client = std::make_unique<ScriptedHttp>();
                                http = client.get();
                                url = endpoint.url;
                                return client;
                              }};

  Forwarding() { forwarder.configure(settings); }

  void add(int count, int first = 0) {
    for (int index = first; index < first + count; ++index) forwarder.add("p" + std::to_string(index) + "\n");
  }
  [[nodiscard]] bool writing() const { return !http->sent.empty() && http->last().open; }
  const HttpRequest& awaitWrite() {
    for (int step = 0; step < 1001 && !writing(); ++step) loop.advance(10ms);
    REQUIRE(writing());
    return http->last().request;
  }
  /// Returns the lines that were sent.
  Texts answer(int status = 204, const std::string& body = {}) {
    Texts lines = splitList(awaitWrite().body, '\n');
    http->last().end({.status = status, .body = body});
    return lines;
  }
  Texts drain() {
    Texts lines;
    while (forwarder.figures().queued > 0) std::ranges::move(answer(), std::back_inserter(lines));
    return lines;
  }
  [[nodiscard]] std::string counts() const {
    const influx::Figures figures = forwarder.figures();
    return std::to_string(figures.written) + " written, " + std::to_string(figures.queued) + " queued, " +
           std::to_string(figures.dropped) + " dropped";
  }
};

struct Feeding : Forwarding {
  ScriptedHttp apiServer;
  kube::Api api{loop, apiServer};
  khstate::States states{api, ""};
  int version = 0;

  void store(const std::string& name, WallTime at, const std::string& author = "kh-1", const std::string& uid = "u") {
    JsonObject metadata;
    metadata.text("namespace", "team").text("name", name).text("uid", uid);
    metadata.text("resourceVersion", std::to_string(++version));
    JsonObject spec;
    spec.boolean("OK", true).text("AuthoritativePod", author).text("LastRun", formatTime(at));
    states.cache().offer(JsonDocument(JsonObject().object("metadata", metadata).object("spec", spec).str()).root());
  }
  static std::string passed(const std::string& name, WallTime at) {
    return std::string(trim(influx::pointsOf({.ns = "team", .name = name}, {.at = at})[0]));
  }
};

struct Reaping {
  config::ReaperSettings settings{.maxPodAge = 72h};
  std::deque<run::Pod> pods;

  /// One that has finished did so ten seconds after it was created.
  run::Pod& add(const std::string& name, run::PodPhase phase, std::chrono::milliseconds age) {
    run::Pod& pod =
        pods.emplace_back(run::Pod{.meta = {.key = {.name = name}, .created = kNoon - age}, .phase = phase});
    if (pod.finished()) pod.ending = run::Ending{.finishedAt = pod.meta.created + 10s};
    return pod;
  }
  [[nodiscard]] std::string doomed() const {
    std::vector<const run::Pod*> all;
    all.reserve(pods.size());
    for (const run::Pod& pod : pods) all.push_back(&pod);
    Texts names;
    for (const auto& [pod, reason] : run::choosePodsToReap(all, settings, kNoon)) {
      names.push_back(pod->meta.key.name + ":" + std::string(run::kReapReasons.at(static_cast<std::size_t>(reason))));
    }
    std::ranges::sort(names);
    return join(names, " ");
  }
};

struct Reloading {
  static constexpr const char* kFirst = "maxConcurrentRuns: 1\n";
  LogLines log;
  VirtualLoop loop;
  Scratch scratch;
  config::Inputs inputs{.flags = {.configFile = scratch.write("kh.yaml", kFirst)},
                        .environment = environmentOf({{"POD_NAMESPACE", "kh"}, {"KH_MAX_ERROR_POD_COUNT", "7"}}),
                        .hostName = "kh-0"};
  std::vector<config::Settings> applied;
  config::Reloader reloader{loop, inputs, kFirst, valueOf(config::loadSettings(inputs, kFirst)).settings,
                            [this](const config::Settings& settings) { applied.push_back(settings); }};

  void change(const std::string& text) {
    scratch.write("kh.yaml", text);
    loop.advance(10s);
  }
};

}  // namespace

TEST_CASE("a result is v2's two points, at the result's time") {
  const kube::Key key{.ns = "team-a", .name = "dns"};
  run::Result result{.ok = false, .errors = {"no such host", " ", "a=b"}, .runDuration = "2.5s", .at = kNoon + 7ms};
  const std::string series = R"(dns.team-a,Errors=no\ such\ host\,a\=b,Name=dns,Namespace=team-a)";
  CHECK(influx::pointsOf(key, result)[0] == series + " value=0i 1767614400007000000\n");
  CHECK(influx::pointsOf(key, result)[1] == "RunDuration." + series + " value=2.5 1767614400007000000\n");
  CHECK(influx::pointsOf(key, {.at = kNoon})[0] ==
        "dns.team-a,Name=dns,Namespace=team-a value=1i 1767614400000000000\n");

  result.executionError = true;
  result.errors = {run::executionError(makeCheck(), run::cause::kImagePull, "attempt 7")};
  CHECK_THAT(influx::pointsOf(key, result)[0], mentions("ErrImagePull,Name=dns"));
}

TEST_CASE("a tag keeps its text, up to 1 KiB") {
  CHECK(influx::escapeTag("say \"é\"\r\nC:\\dir") == R"(say\ "é"\ \ C:\dir)");
  CHECK(influx::escapeTag("end\\") == R"(end\\\ )");
  CHECK(influx::escapeTag(std::string(2000, 'a')) == std::string(1024, 'a'));
  CHECK(influx::escapeTag(std::string(1023, 'a') + "é") == std::string(1023, 'a'));
}

TEST_CASE("no error text changes the shape of a point") {
  const bool inPairs = GENERATE(false, true);
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed, inPairs);
    const run::Result result{.ok = false, .errors = {awkwardText(seed, seed % 10 == 0 ? 2000 : 24)}, .at = kNoon};
    const std::string line = influx::pointsOf({.ns = "team", .name = "dns"}, result)[0];
    REQUIRE(validUtf8(line) == line);
    REQUIRE(line.find_first_of("\r\n") == line.size() - 1);
    const Texts sections = splitUnescaped(line, ' ', inPairs);
    REQUIRE(sections.size() == 3);
    const Texts tags = splitUnescaped(sections[0], ',', inPairs);
    REQUIRE(tags.size() == 4);
    REQUIRE(tags[2] == "Name=dns");
    REQUIRE(splitUnescaped(tags[1], '=', inPairs).size() == 2);
  }
}

TEST_CASE("the error label is cut between characters, at every length") {
  CHECK(metrics::errorLabel({"say \"no\"", "b"}, 0) == "say 'no'|b");
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Texts errors = {awkwardText(seed), awkwardText(~seed)};
    const std::string whole = metrics::errorLabel(views(errors), 0);
    for (std::size_t length = 1; length <= whole.size() + 1; ++length) {
      CAPTURE(seed, length);
      const std::string label = metrics::errorLabel(views(errors), length);
      REQUIRE((label.size() <= length && label.size() + 4 > length));
      REQUIRE((whole.starts_with(label) && validUtf8(label) == label));
    }
  }
}

TEST_CASE_METHOD(Scrape, "Prometheus reads back any error label, at every length") {
  const std::string start = R"(kuberhealthy_check{check="team/dns",namespace="team",status="0",error=")";
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    state = reported(state, kNoon, {awkwardText(seed)});
    for (std::size_t length = 0; length <= metrics::errorLabel(views(state.result.errors), 0).size(); ++length) {
      CAPTURE(seed, length);
      settings.errorLabelMaxLength = length;
      const std::string text = page();
      const auto [label, rest] = readLabelValue(text.substr(text.find(start) + start.size()));
      REQUIRE(label == metrics::errorLabel(views(state.result.errors), length));
      REQUIRE(rest.starts_with("\"} 0"));
    }
  }
}

TEST_CASE("only allowed labels are exported, and none replaces ours") {
  const StringMap labels = {{"kuberhealthy.io/severity", "page"},
                            {"severity", "other"},
                            {"a.io/team", "platform"},
                            {"status", "x"},
                            {"9lives", "cat"},
                            {"__name__", "x"}};
  CHECK(metrics::exportedLabels(labels, {}) == StringMap{{"severity", "page"}});
  const config::MetricsSettings settings{.labelAllowlist = {"severity", "a.io/team", "status", "9lives", "__name__"},
                                         .labelDenylist = {"severity"},
                                         .labelValueMaxLength = 4};
  CHECK(metrics::exportedLabels(labels, settings) == StringMap{{"_9lives", "cat"}, {"a_io_team", "plat"}});
}

TEST_CASE_METHOD(Scrape, "the metrics show checks and jobs") {
  const std::string dns = R"({check="team/dns",namespace="team")";
  SECTION("a check that passed once and then failed") {
    CHECK(value("cluster_state") == 1);
    CHECK(value("check" + dns + R"(,status="1",error=""})") == 1);
    state = reported(claimed(workload, &state, '2'), kNoon + 1min, {"a", "b"});
    CHECK(value(R"(running{current_master="kh-0"})") == 1);
    CHECK(value("cluster_state") == 0);
    CHECK(value("check" + dns + R"(,status="0",error="a|b"})") == 0);
    CHECK(value("check_duration_seconds" + dns + "}") == 2);
    CHECK(value("check_seconds_since_success" + dns + "}") == 90);
    for (const char* name : {"success_total", "failure_total", "consecutive_failures"}) {
      CHECK(value("check_" + (name + dns) + "}") == 1);
    }
    CHECK(value("check_execution_error" + dns + "}") == 0);
    CHECK_THAT(page(), mentions("# TYPE kuberhealthy_check_success_total counter") && !mentions("kuberhealthy_job"));
  }
  SECTION("a check that never passed, with a label and no error label") {
    state = reported(state, kNoon, {"a"});
    workload.labels = {{"kuberhealthy.io/category", "net"}};
    settings.suppressErrorLabel = true;
    CHECK(value("check" + dns + R"(,status="0",category="net"})") == 0);
    CHECK(value("check_seconds_since_success" + dns + R"(,category="net"})") == -1);
  }
  SECTION("a job") {
    workload = makeJob();
    CHECK(value("job" + dns + R"(,status="1",error=""})") == 1);
    CHECK(value("job_duration_seconds" + dns + "}") == 2);
    CHECK_THAT(page(), !mentions("kuberhealthy_check{"));
  }
  SECTION("not one that is hidden") {
    visible = false;
    CHECK_THAT(page(), !mentions("team/dns"));
  }
}

TEST_CASE_METHOD(Scrape, "the metrics show the replica's own figures") {
  figures = {.isMaster = true, .reapedPods = {1, 2, 3, 4}, .influx = {.queued = 6}};
  figures.apiRequests[{"patch", 409}] = 5;
  for (const double seconds : {0.5, 0.6, 5000.0}) figures.runDurations.observe(seconds);
  CHECK(value("controller_leader") == 1);
  CHECK(value(R"(reaper_deleted_pods_total{reason="failed"})") == 3);
  CHECK(value(R"(api_requests_total{verb="patch",code="409"})") == 5);
  CHECK(value("influx_points_queued") == 6);
  CHECK(figures.runDurations.atMost.front() == 1);
  CHECK(figures.runDurations.atMost.back() == 2);
  CHECK(value(R"(check_run_duration_seconds_bucket{le="+Inf"})") == 3);
}

TEST_CASE_METHOD(Forwarding, "points go in order, in bounded batches, one batch at a time") {
  add(1500);
  const HttpRequest& request = awaitWrite();
  CHECK(request.method + " " + request.target == "POST /write?db=k%20h");
  CHECK(!request.headers.contains("authorization"));
  add(1, 1500);
  loop.advance(5s);
  CHECK(http->sent.size() == 1);
  CHECK(answer().back() == "p999");
  CHECK(answer().size() == 501);
  CHECK(counts() == "1501 written, 0 queued, 0 dropped");

  for (int line = 0; line < 1000; ++line) forwarder.add(std::string(2000, 'a') + "\n");
  CHECK(awaitWrite().body.size() < 600'000);
  CHECK(drain().size() == 1000);
}

TEST_CASE_METHOD(Forwarding, "beyond 10,000 points the oldest are dropped") {
  add(10'000);
  if (GENERATE(false, true)) awaitWrite();
  const int excess = GENERATE(5, 1500);
  add(excess, 10'000);
  answer(503);
  const Texts lines = drain();
  CHECK(lines.front() == "p" + std::to_string(excess));
  CHECK(counts() == "10000 written, 0 queued, " + std::to_string(excess) + " dropped");
  CHECK(std::ranges::count_if(log.lines, [](const std::string& line) { return line.starts_with("10,000"); }) == 1);
}

TEST_CASE_METHOD(Forwarding, "no answer, 429 and 5xx are retried, and logged once") {
  const int status = GENERATE(0, 429, 500, 503);
  add(2);
  for (int attempt = 0; attempt < 12; ++attempt) CHECK(answer(status) == Texts{"p0", "p1"});
  CHECK(forwarder.figures().failedWrites == 12);
  CHECK(log.lines.size() == 1);
  answer();
  CHECK(counts() == "2 written, 0 queued, 0 dropped");
  CHECK_THAT(log.lines.back(), mentions("takes points again"));
}

TEST_CASE_METHOD(Forwarding, "other refusals drop the batch, and say why") {
  add(5);
  SECTION("all of it") {
    const int status = GENERATE(400, 401, 403, 404, 413);
    answer(status, R"({"error":"no way"})");
    add(1);
    answer(status, R"({"error":"no way"})");
    CHECK(counts() == "0 written, 0 queued, 6 dropped");
    REQUIRE(log.lines.size() == 1);
    CHECK_THAT(log.lines[0], mentions(std::to_string(status)) && mentions("no way"));
  }
  SECTION("part of it") {
    answer(400, R"({"error":"partial write: points beyond retention policy dropped=2"})");
    CHECK(counts() == "3 written, 0 queued, 2 dropped");
  }
}

TEST_CASE_METHOD(Forwarding, "a flush sends at once, and gives up after five seconds") {
  add(2);
  forwarder.flush();
  loop.advance(0s);
  REQUIRE(writing());
  SECTION("InfluxDB recovers") {
    answer(503);
    answer();
    CHECK(counts() == "2 written, 0 queued, 0 dropped");
  }
  SECTION("InfluxDB hangs") {
    loop.advance(5s);
    CHECK(counts() == "0 written, 0 queued, 2 dropped");
    CHECK_THAT(join(log.lines, "\n"), mentions("dropped 2 points"));
  }
}

TEST_CASE_METHOD(Forwarding, "waiting points follow new settings") {
  add(2);
  awaitWrite();
  SECTION("the same settings disturb nothing") {
    forwarder.configure(settings);
    CHECK(writing());
  }
  SECTION("a user name") {
    settings.username = "user";
    settings.password = "secret";
    forwarder.configure(settings);
    CHECK(awaitWrite().headers.at("authorization") == "Basic dXNlcjpzZWNyZXQ=");
    answer(401);
    CHECK_THAT(join(log.lines, "\n"), mentions("influxPassword") && !mentions("secret"));
  }
  SECTION("InfluxDB 2") {
    forwarder.configure({.enabled = true, .url = "https://two", .token = "t", .organization = "a&b", .bucket = "kh"});
    CHECK(url + awaitWrite().target == "https://two/api/v2/write?org=a%26b&bucket=kh");
    CHECK(awaitWrite().headers.at("authorization") == "Token t");
    CHECK(drain() == Texts{"p0", "p1"});
  }
  SECTION("off") {
    forwarder.configure({});
    add(1);
    loop.advance(1min);
    CHECK(counts() == "0 written, 0 queued, 2 dropped");
  }
}

TEST_CASE_METHOD(Feeding, "a feed sends the stored results, and then each new one once") {
  store("dns", kNoon);
  store("no-result", kNoon, "");
  std::optional<influx::Feed> feed(std::in_place, forwarder, states);
  CHECK(drain().front() == passed("dns", kNoon));
  store("dns", kNoon);
  store("dns", kNoon + 1min);
  feed.reset();
  store("dns", kNoon + 2min);
  CHECK(drain().front() == passed("dns", kNoon + 1min));
  CHECK(counts() == "4 written, 0 queued, 0 dropped");
}

TEST_CASE_METHOD(Feeding, "more stored results than the queue holds are all sent, even if replaced meanwhile") {
  for (int index = 0; index < 5100; ++index) store("c" + std::to_string(index), kNoon);
  store("z", kNoon);
  const influx::Feed feed(forwarder, states);
  store("z", kNoon + 1min, "kh-1", GENERATE("u", "recreated"));
  const Texts lines = drain();
  CHECK(std::ranges::count(lines, passed("z", kNoon)) == 1);
  CHECK(std::ranges::count(lines, passed("z", kNoon + 1min)) == 1);
  CHECK(counts() == "10204 written, 0 queued, 0 dropped");
}

TEST_CASE_METHOD(Reaping, "the newest finished pods of each phase are kept") {
  for (const int hours : {2, 1, 3}) {
    add("s" + std::to_string(hours), run::PodPhase::Succeeded, hours * 1h);
    add("f" + std::to_string(hours), run::PodPhase::Failed, hours * 1h);
  }
  CHECK(doomed() == "f1:failed f2:failed f3:failed s1:completed s2:completed s3:completed");
  settings.maxCompletedPods = 1;
  settings.maxFailedPods = 2;
  CHECK(doomed() == "f3:failed s2:completed s3:completed");
  add("leaving", run::PodPhase::Succeeded, 1min).meta.deleting = true;
  CHECK(doomed() == "f3:failed s2:completed s3:completed");
  settings.failedPodRetention = 90min;
  CHECK(doomed() == "f2:failed f3:failed s2:completed s3:completed");
  settings.maxPodAge = 30min;
  CHECK(doomed() == "f1:expired f2:failed f3:failed s1:expired s2:completed s3:completed");
}

TEST_CASE_METHOD(Reaping, "a pod stays 30 s after it ends, and a live one twice its timeout or five minutes") {
  settings = {};
  add("fresh", run::PodPhase::Failed, 40s);
  add("old", run::PodPhase::Failed, 41s);
  add("brief", run::PodPhase::Running, 5min).deadline = kNoon - 4min;
  add("slow", run::PodPhase::Running, 20min).deadline = kNoon - 10min;
  add("stuck", run::PodPhase::Running, 21min).deadline = kNoon - 11min;
  add("unmarked", run::PodPhase::Pending, 6min);
  CHECK(doomed() == "old:failed stuck:timeout unmarked:timeout");
}

TEST_CASE("a job expires once it is Completed and old enough, unless it is to be kept") {
  run::Workload job = makeWorkload(run::Kind::Job, makeSpec(), annotation("keep", "true"));
  job.phase = run::Phase::Completed;
  CHECK(!khjob::hasExpired(job, {}, kNoon));
  job.options.keep = false;
  CHECK(!khjob::hasExpired(job, {.maxJobAge = 1s}, job.meta.created + 5min));
  CHECK(khjob::hasExpired(job, {}, job.meta.created + 301s));
  CHECK(!khjob::hasExpired(job, {.maxJobAge = 25h}, kNoon));
  job.phase = GENERATE(run::Phase::New, run::Phase::Running);
  CHECK(!khjob::hasExpired(job, {}, kNoon));
}

TEST_CASE("chores run 8 of a namespace at a time, and a new list replaces those not begun") {
  VirtualLoop loop;
  std::string begun;
  const auto named = [&](std::string_view names) {
    std::deque<Chores::Chore> list;
    for (const char name : names) {
      const auto begin = [&, name](std::function<void()> done) {
        begun += name;
        return loop.after(1s, std::move(done));
      };
      list.push_back({.ns = name == '1' ? "other" : "team", .id = {name}, .begin = begin});
    }
    return list;
  };
  std::optional<Chores> chores(std::in_place);
  chores->assign(named("abcdefghqr"));
  chores->assign(named("bwcx1"));
  CHECK(begun == "abcdefgh1");
  const bool dropped = GENERATE(false, true);
  if (dropped) chores.reset();
  loop.advance(1min);
  CHECK(begun.substr(9) == (dropped ? "" : "wx"));
}

TEST_CASE("a recent member is forgotten some time after it was last added") {
  VirtualLoop loop;
  Recent<int> recent(loop, 1min);
  recent.add(1);
  recent.add(2);
  loop.advance(1min);
  recent.add(2);
  CHECK(recent.contains(1));
  loop.advance(1ms);
  CHECK(!recent.contains(1));
  CHECK(recent.contains(2));
  CHECK(!recent.contains(3));
}

TEST_CASE_METHOD(Reloading, "a changed settings file is applied once, below variables and start-up settings") {
  change(kFirst);
  CHECK(applied.empty());
  change("maxConcurrentRuns: 2\nmaxErrorPodCount: 1\nlistenAddress: ':9'\nmaxCheckPodAge: 3d\n");
  REQUIRE(applied.size() == 1);
  CHECK(applied[0].maxConcurrentRuns == 2);
  CHECK(applied[0].reaper.maxFailedPods == 7U);
  CHECK(applied[0].listenAddress == ":8080");
  CHECK_THAT(join(log.lines, "\n"), mentions("listenAddress takes effect at the next") && mentions("maxCheckPodAge"));
  loop.advance(1min);
  CHECK(applied.size() == 1);
}

TEST_CASE_METHOD(Reloading, "an unusable settings file is named once, and a symlink swap is followed") {
  change("a: [");
  std::filesystem::remove(inputs.flags.configFile);
  loop.advance(1min);
  CHECK(applied.empty());
  REQUIRE(log.lines.size() == 2);
  for (const std::string& line : log.lines) CHECK_THAT(line, mentions("last good settings") && mentions("kh.yaml"));

  std::filesystem::create_symlink(scratch.path("..data/kh.yaml"), inputs.flags.configFile);
  for (const std::size_t runs : {2, 3}) {
    const std::string folder = "v" + std::to_string(runs);
    scratch.write(folder + "/kh.yaml", "maxConcurrentRuns: " + std::to_string(runs));
    std::filesystem::create_directory_symlink(folder, scratch.path("next"));
    std::filesystem::rename(scratch.path("next"), scratch.path("..data"));
    loop.advance(10s);
    REQUIRE(applied.size() == runs - 1);
    CHECK(applied.back().maxConcurrentRuns == runs);
  }
}

TEST_CASE_METHOD(Reloading, "a settings file that is caught half written is not applied") {
  scratch.write("kh.yaml", "maxConcurrentRuns: 2");
  loop.advance(3s);
  change("maxConcurrentRuns: 25\n");
  REQUIRE(applied.size() == 1);
  CHECK(applied[0].maxConcurrentRuns == 25);
}
