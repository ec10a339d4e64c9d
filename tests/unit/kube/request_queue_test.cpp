#include "kube/request_queue.h"
#include "support/catch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

using Kind = RequestQueue::Outcome::Kind;

struct Requests {
  VirtualLoop loop;
  std::vector<RequestQueue::Id> sent;
  RequestQueue queue{loop, [this](RequestQueue::Id id) { sent.push_back(id); }};
  RequestQueue::Id lastId = 0;

  RequestQueue::Id push(const std::string& ns, int count = 1, Priority priority = Priority::Run,
                        const std::string& resource = "pods") {
    for (; count > 0; --count) queue.push(++lastId, {.ns = ns, .resource = resource, .method = "POST"}, priority);
    queue.dispatch();
    return lastId;
  }
  void end(RequestQueue::Id id, Kind kind = Kind::Answered, Duration retryAfter = {}) {
    queue.learn(id, {.kind = kind, .subject = std::to_string(id), .retryAfter = retryAfter});
    queue.erase(id);
    queue.dispatch();
  }
  /// So that the flow is known to take that long.
  void answerSomeAfter(const std::string& ns, Duration time) {
    const auto last = push(ns, 5);
    loop.advance(time);
    for (auto id = last - 4; id <= last; ++id) end(id);
  }
  [[nodiscard]] bool wasSent(RequestQueue::Id id) const { return std::ranges::count(sent, id) == 1; }
};

}  // namespace

TEST_CASE_METHOD(Requests, "a slow server has more in flight, up to the ceiling, and the election never waits") {
  for (int team = 0; team < 500; ++team) push(std::to_string(team));
  CHECK(sent.size() == 9);
  loop.advance(250ms);
  CHECK(sent.size() == 54);
  loop.advance(10s);
  CHECK(sent.size() == RequestQueue::kMostInFlight);
  CHECK(wasSent(push("kuberhealthy", 1, Priority::Election)));
}

TEST_CASE_METHOD(Requests, "namespaces take turns, urgent work goes first within one, and Events go last") {
  push("a", 20);
  const auto event = push("c", 1, Priority::Event, "events");
  const auto report = push("a", 1, Priority::Report, "khstates");
  const auto other = push("b", 1, Priority::Background);
  for (std::size_t index = 0; index < 23; ++index) end(sent.at(index));
  REQUIRE(sent.size() == 23);
  CHECK(sent[8] == other);
  CHECK(sent[9] == report);
  CHECK(sent.back() == event);
}

TEST_CASE_METHOD(Requests, "a namespace whose requests all hang leaves room for others") {
  for (const char* resource : {"pods", "khstates", "khjobs"}) push("hung", 1000, Priority::Run, resource);
  push("hung", 100, Priority::Event, "events");
  loop.advance(10s);
  const auto last = push("team", 8);
  CHECK(wasSent(last));
  CHECK(queue.loads().at("hung").waiting > 2900);
}

TEST_CASE_METHOD(Requests, "429 pauses only the flow that got it, and only if two objects did") {
  end(push("a"), Kind::Throttled, 7s);
  REQUIRE(wasSent(push("a")));
  end(lastId, Kind::Throttled, 7s);
  const auto paused = push("a");
  CHECK(wasSent(push("b")));
  CHECK(wasSent(push("a", 1, Priority::Report, "khstates")));
  CHECK(queue.loads().at("a").pausedFlows == 1);
  CHECK(queue.inFlightLimit() == RequestQueue::kMostInFlight);
  loop.advance(6999ms);
  CHECK_FALSE(wasSent(paused));
  loop.advance(1ms);
  CHECK(wasSent(paused));
}

TEST_CASE_METHOD(Requests, "the limit falls when several namespaces get 429, and recovers") {
  for (int team = 0; team < 64; ++team) push(std::to_string(team));
  loop.advance(1s);
  for (RequestQueue::Id id = 1; id <= 10; ++id) end(id, Kind::Throttled);
  CHECK(queue.inFlightLimit() == 31);
  for (RequestQueue::Id id = 11; id <= 64; ++id) end(id);
  CHECK(queue.inFlightLimit() > 31);
  loop.advance(61s);
  push("a");
  CHECK(queue.inFlightLimit() == RequestQueue::kMostInFlight);
}

TEST_CASE_METHOD(Requests, "neither lasting 429s nor hung requests of other namespaces close the window") {
  push("hung", 48);
  loop.advance(3s);
  for (int round = 0; round < 20; ++round) {
    for (const char* ns : {"a", "b"}) end(push(ns), Kind::Throttled);
    loop.advance(1s);
  }
  CHECK(queue.inFlightLimit() >= 24);
  CHECK(wasSent(push("team", 8)));
}

TEST_CASE_METHOD(Requests, "a queue at a fast server is not made longer") {
  answerSomeAfter("team", 5ms);
  push("team", 100);
  loop.advance(249ms);
  CHECK(queue.loads().at("team").inFlight == 8);
}

TEST_CASE_METHOD(Requests, "nor is a queue at a slow server") {
  answerSomeAfter("team", 250ms);
  push("team", 100);
  loop.advance(999ms);
  CHECK(queue.loads().at("team").inFlight == 40);
}

TEST_CASE_METHOD(Requests, "a slow flow that begins to hang holds up another namespace for a second at most") {
  const Duration usual = GENERATE(Duration(100ms), Duration(250ms), Duration(390ms), Duration(3s));
  answerSomeAfter("hung", usual);
  push("hung", 1000);
  const auto other = push("team");
  loop.advance(1s);
  CHECK(wasSent(other));
}

TEST_CASE("a flood in one namespace takes none of the pace that the others need") {
  const auto [checks, teams, takes] =
      GENERATE(std::tuple{1000, 1, 250ms}, std::tuple{1000, 3, 250ms}, std::tuple{1000, 40, 250ms},
               std::tuple{2000, 1, 60ms}, std::tuple{1000, 1, 500ms});
  const Duration floodTakes = GENERATE(Duration(5ms), Duration(250ms), Duration(900ms));
  CAPTURE(checks, teams, takes.count(), inSeconds(floodTakes));
  VirtualLoop loop;
  std::map<RequestQueue::Id, std::pair<Flow, MonoTime>> asked;
  std::map<RequestQueue::Id, Handle> answers;
  Duration longestWait{};
  RequestQueue queue(loop, [&, teamTakes = Duration(takes)](RequestQueue::Id id) {
    const auto& [flow, at] = asked.at(id);
    if (flow.ns != "flood") longestWait = std::max(longestWait, loop.mono() - at);
    const Duration writeTakes = flow.ns == "flood" ? floodTakes : teamTakes;
    answers[id] = loop.after(flow.method == "GET" ? 1ms : writeTakes, [&queue, id] {
      queue.learn(id, {});
      queue.erase(id);
      queue.dispatch();
    });
  });
  const auto ask = [&](const std::string& ns, const std::string& method, int count) {
    for (; count > 0; --count) {
      const RequestQueue::Id id = asked.size();
      asked[id] = {{.ns = ns, .resource = "pods", .method = method}, loop.mono()};
      queue.push(id, asked[id].first, Priority::Run);
    }
    queue.dispatch();
  };

  ask("flood", "POST", 8000);
  for (int check = 0; check < checks; ++check) {
    for (const char* method : {"PATCH", "POST", "PATCH", "DELETE"}) ask(std::to_string(check % teams), method, 1);
    if (check % 50 == 0) ask("flood", "GET", 1);
    loop.advance(Duration(1min) / checks);
  }
  loop.advance(2s);
  CHECK(inSeconds(longestWait) < 2);
  CHECK(std::ranges::all_of(queue.loads(), [](const auto& load) { return load.first == "flood"; }));
}

TEST_CASE("beside a flood and another namespace's burst, quiet namespaces keep their turns") {
  VirtualLoop loop;
  std::vector<std::string> namespaces;
  std::map<RequestQueue::Id, Handle> answers;
  RequestQueue queue(loop, [&](RequestQueue::Id id) {
    const Duration takes = namespaces.at(id) == "a-flood" ? 5ms : 350ms;
    answers[id] = loop.after(takes + (takes * static_cast<int>(loop.random() % 100) / 200), [&queue, id] {
      queue.learn(id, {});
      queue.erase(id);
      queue.dispatch();
    });
  });
  const auto ask = [&](const std::string& ns, int count) {
    for (; count > 0; --count) {
      namespaces.push_back(ns);
      queue.push(namespaces.size() - 1, {.ns = ns, .resource = "pods", .method = "POST"}, Priority::Run);
    }
    queue.dispatch();
  };

  ask("a-flood", 8000);
  ask("b-burst", 3000);
  loop.advance(2s);
  for (int team = 0; team < 60; ++team) ask("c-" + std::to_string(team), 1);
  loop.advance(1500ms);
  CHECK(queue.loads().size() == 2);
}
