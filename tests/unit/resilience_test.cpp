#include <array>
#include <ctime>

#include "config/reloader.h"
#include "kube/cache.h"
#include "operator/cluster_clock.h"
#include "support/builders.h"
#include "support/loopback.h"
#include "support/scratch.h"
#include "support/virtual_loop.h"
#include "unit/catch.h"
#include "web/relay.h"
#include "web/server.h"

using namespace kh;
using namespace kh::testing;

namespace {

Headers dated(WallTime time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&seconds, &parts));
  return {{"date", text.data()}};
}

struct Clocks {
  LogLines log;
  VirtualLoop loop;
  ScriptedHttp http;
  control::ClusterClock clock{loop, http};

  /// What the machine's clock would say had it never jumped.
  [[nodiscard]] WallTime steady() const { return after(kNoon, loop.mono().time_since_epoch()); }
  [[nodiscard]] bool isAheadBy(Duration lead) const {
    return std::chrono::abs(clock.wall() - after(steady(), lead)) <= 1s;
  }
  void hear(const HttpResponse& response, Duration delay = 10ms) {
    const Handle request = clock.apiServer().send({}, [](const HttpResponse&) {});
    loop.advance(delay);
    http.last().end(response);
  }
  void hearServerAheadBy(Duration lead) { hear({.status = 200, .headers = dated(after(steady(), lead))}); }
};

TEST_CASE_METHOD(Clocks, "a clock that agrees with the API server is used as it is") {
  for (int turn = 0; turn < 30; ++turn) {
    loop.advance(123ms);
    hearServerAheadBy(0s);
    CHECK(clock.wall() == loop.wall());
  }
  CHECK(log.lines.empty());
}

TEST_CASE_METHOD(Clocks, "a wrong clock gives way to the API server's, with one warning") {
  const Duration lead = GENERATE(as<Duration>(), 5s, -5s, 3h, -72h);
  for (int turn = 0; turn < 30; ++turn) {
    hearServerAheadBy(lead);
    CHECK(isAheadBy(lead));
    loop.advance(1min + 123ms);
  }
  REQUIRE(log.lines.size() == 1);
  CHECK_THAT(log.lines[0], mentions("keeping the server's time"));
}

TEST_CASE_METHOD(Clocks, "a jump of the machine's clock counts only once the API server bears it out") {
  const std::chrono::hours jump = GENERATE(1h, -1h);
  loop.jumpWallClock(jump);
  CHECK(isAheadBy(0s));
  hearServerAheadBy(0s);
  CHECK(isAheadBy(0s));
  hearServerAheadBy(jump);
  CHECK(clock.wall() == loop.wall());
}

TEST_CASE_METHOD(Clocks, "no time is learnt from an answer that has no date, is an error or is slow") {
  hearServerAheadBy(1min);
  hear({.status = 200});
  hear({.status = 200, .headers = {{"date", "yesterday"}}});
  hear({.status = 502, .headers = dated(kNoon + 1h)});
  hear({.status = 200, .headers = dated(kNoon + 1h)}, 2s);
  CHECK(isAheadBy(1min));
}

TEST_CASE_METHOD(Clocks, "API servers that disagree are not followed in turn") {
  hearServerAheadBy(5s);
  for (int turn = 0; turn < 50; ++turn) {
    loop.advance(10s);
    hearServerAheadBy(turn % 2 == 0 ? 0s : 5s);
    CHECK(isAheadBy(5s));
  }
  CHECK(log.lines.size() == 1);

  loop.advance(10min);
  hearServerAheadBy(0s);
  CHECK(clock.wall() == loop.wall());
}

TEST_CASE_METHOD(Clocks, "a watch's date is that of its opening, and undoes no later correction") {
  const bool corrected = GENERATE(false, true);
  const Handle request = clock.apiServer().stream({}, {}, [](const HttpResponse&) {});
  auto& watch = http.last();
  watch.begin();
  loop.advance(20s);
  if (corrected) hearServerAheadBy(1h);
  watch.end({.status = 200, .headers = dated(kNoon + 1min)});
  CHECK(isAheadBy(corrected ? 60min : 1min));
}

/// A cache that has listed, and has asked to watch.
struct Following {
  struct Thing {
    kube::Meta meta;
  };

  LogLines log;
  VirtualLoop loop;
  ScriptedHttp http;
  kube::Api api{loop, http};
  kube::Cache<Thing> cache{
      api, {.resource = kube::kPods}, [](JsonView object, const Thing*) { return Thing{kube::readMeta(object)}; }};

  Following() {
    loop.advance(0s);
    auto& list = openNext();
    list.feed(R"({"metadata":{"resourceVersion":"1"},"items":[]})");
    list.end({.status = 200});
  }
  ScriptedHttp::Exchange& openNext() {
    const MonoTime deadline = loop.mono() + 1min;
    while (!http.last().open && loop.mono() < deadline) loop.advance(10ms);
    for (auto& earlier : http.sent) {
      if (earlier.request.target.ends_with("limit=1") && &earlier != &http.last()) earlier.end({.status = 403});
    }
    REQUIRE(http.last().open);
    http.last().begin();
    return http.last();
  }
};

TEST_CASE_METHOD(Following, "a watch that opens and fails at once, time after time, is one lasting problem") {
  const bool byEvent = GENERATE(false, true);
  const auto fail = [byEvent](ScriptedHttp::Exchange& watch) {
    if (byEvent) watch.feed(R"({"type":"ERROR","object":{"code":500,"message":"no"}})" + std::string("\n"));
    watch.end({.status = 200});
  };
  const MonoTime began = loop.mono();
  while (loop.mono() - began < 70s) fail(openNext());
  CHECK(cache.problemAge() == loop.mono() - began);
  CHECK_THAT(cache.problem(), mentions("cannot read pods"));

  auto& healthy = openNext();
  loop.advance(5s);
  CHECK(cache.problem().empty());
  fail(healthy);
  fail(openNext());
  CHECK(cache.problemAge() < 1s);
}

struct Relaying {
  VirtualLoop loop;
  std::unique_ptr<ScriptedHttp> owned = std::make_unique<ScriptedHttp>();
  ScriptedHttp& service = *owned;
  web::Relay relay{loop, std::move(owned)};
  int stored = 0;

  Handle pass() {
    return relay.pass(runId('1'), false, R"({"OK":true})", kNoon, [this] { ++stored; });
  }
};

TEST_CASE_METHOD(Relaying, "a report is passed on after 3 s, until a replica stores or refuses it") {
  const Handle passing = pass();
  loop.advance(2999ms);
  CHECK(service.sent.empty());
  loop.advance(1ms);
  for (const int status : {0, 503}) {
    REQUIRE(!service.sent.empty());
    service.last().end({.status = status});
    loop.advance(200ms);
  }
  CHECK(service.last().request.body == R"({"OK":true})");
  CHECK(service.last().request.headers ==
        Headers{{"kh-run-uuid", runId('1')}, {"kh-relayed", "1767614400000"}, {"connection", "close"}});

  const int verdict = GENERATE(200, 400);
  service.last().end({.status = verdict});
  loop.advance(1min);
  CHECK(service.sent.size() == 3);
  CHECK(stored == (verdict == 200 ? 1 : 0));
}

TEST_CASE_METHOD(Relaying, "16 reports are passed on at a time, and one that is dropped gives up its place") {
  std::array<Handle, 18> passing;
  for (Handle& each : passing) each = pass();
  loop.advance(4s);
  REQUIRE(service.sent.size() == 16);
  passing[0] = {};
  CHECK(!service.sent[0].open);
  loop.advance(1s);
  CHECK(service.sent.size() == 17);
}

TEST_CASE("a reload with unusable InfluxDB settings keeps the last good ones, and applies the rest") {
  LogLines log;
  VirtualLoop loop;
  Scratch scratch;
  const config::Inputs inputs{.flags = {.configFile = scratch.write("settings", "")},
                              .environment = environmentOf({{"POD_NAMESPACE", "kh"}}),
                              .hostName = "kh-0"};
  config::Settings current = valueOf(config::loadSettings(inputs, "")).settings;
  const config::Reloader reloader(loop, inputs, "", current, [&](const config::Settings& now) { current = now; });
  const auto reload = [&](const std::string& text) {
    scratch.write("settings", text);
    loop.advance(10s);
  };
  reload("enableInflux: true\ninfluxURL: http://127.0.0.1:8086\ninfluxDB: good");
  const config::InfluxSettings good = current.influx;
  REQUIRE(good.enabled);

  const std::string mistake = GENERATE("influxURL: not a URL\ninfluxDB: other", "influxURL: http://127.0.0.1:1");
  reload("maxConcurrentRuns: 7\nenableInflux: true\n" + mistake);
  CHECK(current.influx == good);
  CHECK(current.maxConcurrentRuns == 7);
  CHECK_THAT(join(log.lines, "\n"), mentions("these InfluxDB settings are not used"));

  reload("enableInflux: false\n" + mistake);
  CHECK(!current.influx.enabled);
}

/// Serves pages that no socket's buffers can hold, to readers that take nothing.
struct StalledReaders {
  static constexpr std::size_t kPageBytes = std::size_t{8} << 20U;

  explicit StalledReaders(std::size_t budget) {
    const auto handler = [this](const web::Request& request, const web::Respond& respond) {
      const auto page =
          request.target == "/same" ? pages.back().lock() : std::make_shared<const std::string>(kPageBytes, 'x');
      pages.push_back(page);
      respond({.body = page});
    };
    server = valueOf(web::listen(loop, "127.0.0.1:0", handler, {.readResponse = 1h, .bufferedBytes = budget}));
  }
  void ask(const std::string& target) {
    readers.emplace_back(test::openSocket("127.0.0.1", server->port(), ::connect))
        .send("GET " + target + " HTTP/1.1\r\nConnection: close\r\n\r\n");
    test::runUntil(loop, [this] { return pages.size() == readers.size(); });
  }
  bool getsWholePage(test::Peer& reader) {
    test::runUntil(loop, [&] { return reader.closed(); });
    return reader.take().size() > kPageBytes;
  }

  AsioLoop loop;
  std::vector<std::weak_ptr<const std::string>> pages;
  std::unique_ptr<web::Server> server;
  std::deque<test::Peer> readers;
};

TEST_CASE("past the byte budget the oldest stalled readers are closed, but four pages always stay") {
  const std::size_t budgetInPages = GENERATE(1, 5);
  StalledReaders site(budgetInPages * StalledReaders::kPageBytes);
  for (int count = 0; count < 6; ++count) site.ask("/new");
  const std::size_t closed = budgetInPages == 1 ? 2 : 1;
  test::runUntil(site.loop, [&] { return site.pages[closed - 1].expired(); });
  for (std::size_t index = 0; index < site.readers.size(); ++index) {
    CHECK(site.getsWholePage(site.readers[index]) == (index >= closed));
  }
}

TEST_CASE("stalled readers of one page count as one") {
  StalledReaders site(StalledReaders::kPageBytes);
  site.ask("/new");
  for (int count = 0; count < 5; ++count) site.ask("/same");
  for (test::Peer& reader : site.readers) CHECK(site.getsWholePage(reader));
}

}  // namespace
