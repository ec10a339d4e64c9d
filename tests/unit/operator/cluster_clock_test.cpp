#include <array>

#include "operator/cluster_clock.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/virtual_loop.h"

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
  ClusterClock clock{loop, http};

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

}  // namespace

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
