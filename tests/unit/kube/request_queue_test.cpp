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
  [[nodiscard]] bool wasSent(RequestQueue::Id id) const { return std::ranges::count(sent, id) == 1; }
};

}  // namespace

TEST_CASE_METHOD(Requests, "no more than the ceiling are in flight, but the election never waits") {
  for (int team = 0; team < 500; ++team) push(std::to_string(team));
  loop.advance(10s);
  CHECK(sent.size() == RequestQueue::kMostInFlight);
  CHECK(wasSent(push("kuberhealthy", 1, Priority::Election)));
}

TEST_CASE_METHOD(Requests, "namespaces take turns whatever their priorities, which count only within a namespace") {
  for (std::size_t team = 0; team < RequestQueue::kMostInFlight; ++team) push(std::to_string(team));
  const auto eventOfA = push("a", 1, Priority::Event, "events");
  const auto runOfA = push("a");
  const auto reportOfA = push("a", 1, Priority::Report, "khstates");
  const auto eventOfB = push("b", 1, Priority::Event, "events");
  const auto runOfC = push("c");
  end(1);
  for (int count = 0; count < 4; ++count) end(sent.back());
  CHECK(std::vector(sent.end() - 5, sent.end()) == std::vector{reportOfA, eventOfB, runOfC, runOfA, eventOfA});
}

TEST_CASE_METHOD(Requests, "a flood in one namespace holds up no Event of another") {
  for (const char* resource : {"pods", "khstates", "khjobs"}) push("flood", 1000, Priority::Report, resource);
  CHECK(queue.loads().at("flood").inFlight == RequestQueue::kMostInFlight / 2);
  CHECK(wasSent(push("team", 8, Priority::Event, "events")));
}

TEST_CASE_METHOD(Requests, "a flow whose requests hang leaves room for the other flows of its namespace") {
  push("team", 1000);
  CHECK(sent.size() == RequestQueue::kMostInFlightOfFlow);
  CHECK(wasSent(push("team", 8, Priority::Background, "khstates")));
}

TEST_CASE_METHOD(Requests, "429s that come together halve the limit of their flow once") {
  push("team", 100);
  loop.advance(10ms);
  for (RequestQueue::Id id = 1; id <= RequestQueue::kMostInFlightOfFlow; ++id) end(id, Kind::Throttled);
  loop.advance(1s);
  CHECK(queue.loads().at("team").inFlight == RequestQueue::kMostInFlightOfFlow / 2);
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
  push("hung", 32);
  loop.advance(3s);
  for (int round = 0; round < 20; ++round) {
    for (const char* ns : {"a", "b"}) end(push(ns), Kind::Throttled);
    loop.advance(1s);
  }
  CHECK(queue.inFlightLimit() >= 16);
  CHECK(wasSent(push("team", 8)));
}

TEST_CASE("a flood in one namespace leaves the others the places that they need") {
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
    const Duration takes = namespaces.at(id) == "a-flood" ? 50ms : 350ms;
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
