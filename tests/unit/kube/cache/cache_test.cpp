#include "kube/cache/cache.h"
#include "http/server/server.h"
#include "kube/api.h"
#include "kube/cache/listing.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/scripted_api.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

struct Thing {
  Meta meta;
};

std::string event(const std::string& type, const std::string& object) {
  return JsonObject().text("type", type).raw("object", object).str() + "\n";
}

std::string label(const Thing* held) {
  return held == nullptr ? "" : held->meta.key.name + std::to_string(held->meta.version);
}

struct Listing : Server {
  Cache<Thing> cache{api,
                     {.resource = kPods, .ns = "team", .labelSelector = "app=x"},
                     [](JsonView object, const Thing*) { return Thing{readMeta(object)}; }};
  Texts changes;
  Handle listening = cache.onChange(
      [this](const Thing* before, const Thing* now) { changes.push_back(label(before) + ">" + label(now)); });

  Listing() { loop.advance(0s); }

  void answerList(const Texts& items, int version, const std::string& continuation = {}) {
    awaitRequest();
    REQUIRE_THAT(target(), mentions("limit=500") && !mentions("watch="));
    JsonObject metadata;
    metadata.text("resourceVersion", std::to_string(version)).text("continue", continuation);
    auto& page = http.last();
    page.begin();
    page.feed(JsonObject().object("metadata", metadata).raw("items", "[" + join(items, ",") + "]").str());
    page.end({.status = 200});
  }
  static void answerVersion(ScriptedHttp::Exchange& question, int version) {
    question.begin();
    question.feed(R"({"items":[],"metadata":{"resourceVersion":")" + std::to_string(version) + "\"}}");
    question.end({.status = 200});
  }
  void expectWatchFrom(int version) {
    awaitRequest();
    CHECK_THAT(target(), mentions("watch=true") && mentions("resourceVersion=" + std::to_string(version) + "&"));
  }
  std::string held() const {
    Texts labels;
    for (const Thing& each : cache.all()) labels.push_back(label(&each));
    return join(labels, " ");
  }
};

/// It holds a1 and b2, and has watched from version 10 for a while.
struct Watching : Listing {
  ScriptedHttp::Exchange* watch = nullptr;
  Key a{.ns = "team", .name = "a"};

  Watching() {
    answerList({thing("a", 1), thing("b", 2)}, 10);
    watch = &http.last();
    watch->begin();
    loop.advance(5s);
    changes.clear();
  }
};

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

}  // namespace

TEST_CASE_METHOD(Listing, "a cache lists by pages, then watches from the list's version") {
  CHECK_THAT(target(), mentions("/api/v1/namespaces/team/pods?") && mentions("labelSelector=app%3Dx"));
  answerList({thing("a", 1)}, 10, "x/y");
  CHECK_FALSE(cache.hasSynced());
  CHECK_THAT(target(), mentions("continue=x%2Fy") && !mentions("resourceVersion"));
  SECTION("the last page fills it") {
    answerList({thing("b", 2)}, 10);
    CHECK(held() == "a1 b2");
  }
  SECTION("an expired continuation starts the list anew") {
    http.last().end(failure(410));
    awaitRequest();
    CHECK_THAT(target(), !mentions("continue"));
    answerList({thing("b", 2)}, 10);
    CHECK(held() == "b2");
  }
  CHECK(cache.hasSynced());
  expectWatchFrom(10);
  CHECK_THAT(target(), mentions("allowWatchBookmarks=true") && mentions("timeoutSeconds="));
}

TEST_CASE_METHOD(Listing, "a list that takes a minute is waited for, beside one copy on a new connection") {
  auto& first = http.last();
  for (int seconds = 0; seconds < 60; ++seconds) {
    loop.advance(1s);
    for (auto& probe : http.probes) probe.end({.status = 200});
  }
  REQUIRE(http.sent.size() == 4);
  CHECK(std::ranges::count(http.sent, true, &ScriptedHttp::Exchange::open) == 2);
  const int winner = GENERATE(0, 3, -1);
  if (winner < 0) http.last().end(failure(429));
  auto& answered = http.sent.at(std::max(winner, 0));
  answered.begin();
  CHECK(first.open != http.last().open);
  answered.feed(R"({"metadata":{"resourceVersion":"5"},"items":[]})");
  answered.end({.status = 200});
  CHECK(cache.hasSynced());
  CHECK_FALSE(api.health().lastReportingGap());
}

TEST_CASE_METHOD(Listing, "a list is tried again if the server is silent, or the answer is no list") {
  auto& list = http.last();
  SECTION("the server is silent") {
    loop.advance(5s);
    loop.advance(1s);
    http.probes.back().end({.failure = "timed out", .timedOut = true});
    loop.advance(4s);
  }
  SECTION("a web page") {
    list.begin();
    list.feed("<html></html>");
    list.end({.status = 200});
    loop.advance(0s);
  }
  CHECK_FALSE(list.open);
  CHECK_FALSE(cache.hasSynced());
  CHECK_THAT(cache.problem(), mentions("pods"));
  answerList({thing("a", 1)}, 10);
  CHECK(cache.hasSynced());
}

TEST_CASE_METHOD(Listing, "a page that is too large is asked for in smaller ones") {
  http.last().end({.failure = "too large", .tooLarge = true});
  awaitRequest();
  CHECK_THAT(target(), mentions("limit=125"));
  CHECK_FALSE(api.health().lastReportingGap());
}

TEST_CASE_METHOD(Listing, "a missing or forbidden resource is named once, and retried") {
  const int status = GENERATE(403, 404);
  for (int attempt = 0; attempt < 12; ++attempt) {
    awaitRequest();
    http.last().end(failure(status));
  }
  CHECK(cache.access() == (status == 403 ? Reflector::Access::Forbidden : Reflector::Access::NoSuchResource));
  CHECK(cache.syncedOrUnavailable());
  CHECK_FALSE(cache.hasSynced());
  CHECK(api.health().outage().empty());
  REQUIRE(log.lines.size() == 1);
  CHECK_THAT(log.lines[0], mentions("pods"));
  answerList({}, 10);
  http.last().begin();
  CHECK(cache.access() == Reflector::Access::Granted);
  CHECK(cache.problem().empty());
}

TEST_CASE_METHOD(Watching, "a watch that ends is resumed without a list, from the last whole event") {
  watch->feed(event("ADDED", thing("c", 11)) + event("MODIFIED", thing("a", 12)) + event("DELETED", thing("b", 13)));
  watch->feed(event("BOOKMARK", R"({"metadata":{"resourceVersion":"20"}})") + R"({"type":"ADD)");
  CHECK(changes == Texts{">c11", "a1>a12", "b2>"});
  SECTION("closed") {
    watch->end({.status = 200});
  }
  SECTION("reset") {
    watch->end({.failure = "reset"});
  }
  SECTION("silent until its deadline") {
    CHECK(watch->request.timeout <= 30s);
    watch->end({.failure = "timed out", .timedOut = true});
    CHECK(http.drops == 1);
  }
  SECTION("another request finds the server silent") {
    get("/a");
    http.last().end({.failure = "timed out", .timedOut = true});
    loop.advance(0s);
    CHECK_FALSE(watch->open);
  }
  expectWatchFrom(20);
  http.last().begin();
  http.last().feed(event("ADDED", thing("d", 21)));
  CHECK(held() == "a12 c11 d21");
}

TEST_CASE_METHOD(Watching, "a watch that cannot go on is followed by a list, which replaces the cache") {
  SECTION("410 as an event") {
    watch->feed(event("ERROR", failure(410).body) + event("ADDED", thing("z", 11)));
  }
  SECTION("410 as a status") {
    watch->end({.status = 200});
    http.last().end(failure(410));
  }
  SECTION("an unreadable event") {
    watch->feed("{broken\n");
  }
  CHECK(cache.hasSynced());
  CHECK(held() == "a1 b2");
  answerList({thing("a", 30, "another"), thing("c", 31)}, 40);
  CHECK(changes == Texts{"a1>", ">a30", ">c31", "b2>"});
  expectWatchFrom(40);
}

TEST_CASE_METHOD(Watching, "a store that was restored from a backup is believed") {
  watch->feed(event("MODIFIED", thing("a", 11)));
  SECTION("the watch says so") {
    watch->feed(event("ERROR", failure(504, "Too large resource version: 11").body));
  }
  SECTION("the watch is cut, and the next one waits in silence") {
    watch->end({.status = 200});
    http.last().begin();
    auto& question = http.sent.at(http.sent.size() - 2);
    CHECK(question.request.target == "/api/v1/namespaces/team/pods?limit=1");
    answerVersion(question, 3);
    CHECK_THAT(join(log.lines, ""), mentions("restore of etcd"));
  }
  SECTION("a whole watch brings nothing, not even a bookmark") {
    loop.advance(17s);
    const std::size_t before = http.sent.size();
    watch->end({.status = 200});
    CHECK(http.sent.size() == before + 1);
    http.last().begin();
    loop.advance(22s);
    http.last().end({.status = 200});
    answerVersion(http.sent.at(before + 1), 3);
  }
  SECTION("the server was away, and may have passed our version since") {
    watch->end({.failure = "reset"});
    http.last().end({.failure = "refused"});
  }
  SECTION("a read shows it") {
    const Handle read = cache.reread(a, Priority::Run, note);
    http.last().end({.status = 200, .body = thing("a", 1)});
  }
  answerList({thing("a", 1)}, 3);
  CHECK(held() == "a1");
  expectWatchFrom(3);
}

TEST_CASE_METHOD(Watching, "through an outage a cache keeps its objects and backs off") {
  watch->end({.failure = "reset"});
  answerVersion(http.sent.at(http.sent.size() - 2), 10);
  const bool closesAtOnce = GENERATE(false, true);
  std::vector<Duration> waits;
  for (int attempt = 0; attempt < 12; ++attempt) {
    if (closesAtOnce) http.last().begin();
    http.last().end({.status = closesAtOnce ? 200 : 0, .failure = "refused"});
    waits.push_back(awaitRequest());
    if (closesAtOnce) answerVersion(http.sent.at(http.sent.size() - 2), 10);
  }
  CHECK(waits.front() < 1s);
  CHECK(waits.back() > 1s);
  CHECK(waits.back() <= 30s);
  CHECK(waits[10] != waits[11]);
  CHECK(held() == "a1 b2");
  http.last().end({.status = 429, .headers = {{"retry-after", "15"}}});
  CHECK(awaitRequest() >= 15s);
  if (!closesAtOnce) answerList({thing("a", 1), thing("b", 2)}, 10);
  expectWatchFrom(10);
}

TEST_CASE_METHOD(Watching, "a cache shows our own writes at once, and never goes back") {
  const Handle write = cache.write(a, {.method = "PATCH", .path = kPods.path(a), .body = "{}"}, note);
  SECTION("the watch lags") {
    http.last().end({.status = 200, .body = thing("a", 12)});
    watch->feed(event("MODIFIED", thing("a", 11)) + event("MODIFIED", thing("a", 12)));
    CHECK(changes == Texts{"a1>a12"});
  }
  SECTION("the reply lags behind a deletion") {
    watch->feed(event("DELETED", thing("a", 13)));
    http.last().end({.status = 200, .body = thing("a", 12)});
    CHECK(held() == "b2");
  }
  SECTION("a conflict is told only once the object has been read back") {
    http.last().end(failure(409));
    CHECK(statuses.empty());
    CHECK(target() == "/api/v1/namespaces/team/pods/a");
    http.last().end({.status = 200, .body = thing("a", 12)});
    CHECK(statuses == std::vector{409});
    CHECK(held() == "a12 b2");
  }
  SECTION("an object that is gone is forgotten") {
    http.last().end(failure(404));
    http.last().end(failure(404));
    CHECK(statuses == std::vector{404});
    CHECK(held() == "b2");
  }
}

TEST_CASE_METHOD(Watching, "a deletion names the object's UID, and may find it gone") {
  const Handle deletion = cache.destroy(cache.find(a)->meta, Priority::Background, note);
  CHECK(http.last().request.method == "DELETE");
  CHECK(http.last().request.body == R"({"preconditions":{"uid":"u"}})");
  const int status = GENERATE(200, 404, 409);
  http.last().end({.status = status});
  CHECK(statuses == std::vector{200});
  CHECK((status == 200 ? cache.find(a)->meta.deleting : cache.find(a) == nullptr));
}

TEST_CASE("managedFields are left out, and nothing else is") {
  const kh::JsonDocument object = kh::kube::parseObject(
      R"({"note":"\"managedFields\":[","managedFields":[{"k:{\"a\":\"]\\\\\"}":[[]]}],"name":"a]"})");
  CHECK(object.root().dump() == R"({"managedFields":[],"name":"a]","note":"\"managedFields\":["})");
  CHECK_FALSE(kh::kube::parseObject(R"({"managedFields":[{"a\)").root());
}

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
