#include "kube/pacer.h"

#include <list>

#include "support/catch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

/// A client with a backlog, and a server that answers after `latency`.
struct Paced {
  VirtualLoop loop;
  Pacer pacer{loop};
  std::function<Duration()> latency = [] { return 5ms; };
  std::size_t namespaces = 1;
  std::size_t backlog = 0;
  std::size_t sent = 0;
  std::size_t mostInFlight = 0;
  std::list<std::pair<Handle, Handle>> inFlight;
  Handle timer;

  void dispatch() {
    for (; backlog > 0; --backlog) {
      if (const auto wait = pacer.wait()) {
        timer = loop.after(wait->until - loop.mono(), [this] { dispatch(); });
        return;
      }
      send({.ns = std::to_string(sent++ % namespaces)}, latency());
    }
  }
  void send(const Flow& flow, Duration takes) {
    const auto place = inFlight.emplace(inFlight.end(), pacer.noteSent(flow), Handle());
    mostInFlight = std::max(mostInFlight, inFlight.size());
    place->second = loop.after(takes, [this, flow, takes, place] {
      pacer.noteAnswer(flow, takes);
      inFlight.erase(place);
      dispatch();
    });
  }
  /// A minute of them, evenly spread.
  void runChecks(int checks) {
    for (int check = 0; check < checks; ++check) {
      backlog += 4;
      dispatch();
      loop.advance(Duration(1min) / checks);
    }
  }
};

}  // namespace

TEST_CASE_METHOD(Paced, "a thousand checks keep their pace when a fast server turns slow, however unevenly") {
  using Latencies = std::vector<Duration>;
  const Latencies slow =
      GENERATE(Latencies{250ms}, Latencies{700ms}, Latencies{5ms, 500ms}, Latencies{5ms, 300ms, 300ms, 300ms},
               Latencies{10ms, 100ms, 200ms, 300ms, 400ms, 500ms});
  namespaces = GENERATE(1, 7, 50, 80, 500);
  CAPTURE(inSeconds(slow.back()), slow.size(), namespaces);
  runChecks(1000);
  latency = [&] { return slow.at(loop.random() % slow.size()); };
  runChecks(1000);
  CHECK(backlog <= 40);
}

TEST_CASE_METHOD(Paced, "the pace grows to what more checks need") {
  const auto [checks, takes] = GENERATE(std::pair{2000, 500ms}, std::pair{5000, 60ms});
  latency = [each = takes] { return each; };
  for (int minute = 0; minute < 12; ++minute) {
    backlog = 0;
    runChecks(checks);
  }
  CHECK(backlog == 0);
}

TEST_CASE_METHOD(Paced, "a burst at a server that is slow from its load has few in flight, and then forty") {
  MonoTime busyUntil = loop.mono();
  latency = [&] {
    busyUntil = std::max(busyUntil, loop.mono()) + 10ms;
    return busyUntil - loop.mono();
  };
  backlog = 4000;
  dispatch();
  loop.advance(9s);
  CHECK(mostInFlight <= 12);
  loop.advance(32s);
  CHECK(inFlight.empty());
  CHECK(mostInFlight == 40);
}
