#include "kube/api.h"
#include "kube/cache/listing.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/scripted_api.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

TEST_CASE_METHOD(Server, "a dropped call is cancelled or never sent, and gives up its place") {
  for (int count = 0; count < 50; ++count) get("/dropped");
  get("/kept");
  while (calls.size() > 1) calls.erase(std::prev(calls.end(), 2));
  CHECK(http.sent.size() == RequestQueue::kMostInFlightOfFlow + 1);
  CHECK_FALSE(http.sent.front().open);
  CHECK(target() == "/kept");
  CHECK(statuses.empty());
}

TEST_CASE_METHOD(Server, "a call that 429s have held up beyond its patience is not sent") {
  for (const char* path : {"/first", "/second"}) {
    get(path);
    http.last().end({.status = 429, .headers = {{"retry-after", "7"}}});
  }
  const Handle queued = api.call({.path = "/queued", .patience = 5s}, note);
  const Handle patient = api.call({.path = "/patient", .patience = 8s}, note);
  CHECK(awaitRequest() == 7s);
  CHECK(statuses == std::vector{429, 429, 429});
  CHECK(http.sent.size() == 3);
  CHECK(target() == "/patient");
  CHECK_FALSE(api.health().lastReportingGap());
}

TEST_CASE_METHOD(Server, "a patient list asks for a later page again, unless it has had part of it") {
  Texts names;
  const Handle listing = list(
      api, {.resource = kPods}, [&](JsonView item) { names.push_back(readKey(item).name); },
      [&](const Reply& reply, Version) { note(reply); }, LaterPages::Retried);
  http.last().feed(R"({"metadata":{"resourceVersion":"5","continue":"next"},"items":[)" + thing("a", 1) + "]}");
  http.last().end({.status = 200});
  http.last().end({.status = 429, .headers = {{"retry-after", "7"}}});
  CHECK(awaitRequest() == 7s);
  CHECK_THAT(target(), mentions("continue=next"));
  http.last().feed(R"({"metadata":{"resourceVersion":"5"},"items":[)" + thing("b", 2) + "]}");
  const int status = GENERATE(200, 0);
  http.last().end({.status = status});
  CHECK(names == Texts{"a", "b"});
  CHECK(statuses == std::vector{status});
}

TEST_CASE_METHOD(Server, "a request on a stale connection is sent once more") {
  const Handle call = api.call({.method = "PATCH", .path = "/a", .body = "{}"}, note);
  http.last().end({.failure = "reset"});
  REQUIRE(http.sent.size() == 2);
  CHECK(http.drops == 1);
  CHECK(http.last().request.body == "{}");
  CHECK(http.last().request.headers.at("content-type") == "application/merge-patch+json");
  const int status = GENERATE(0, 200);
  http.last().end({.status = status, .failure = "reset"});
  CHECK(statuses == std::vector{status});
  CHECK(api.health().lastReportingGap().has_value() == (status == 0));
}

TEST_CASE_METHOD(Server, "an outage is logged once, and remembered after it ends") {
  for (const int status : {503, 500, 401, 504}) {
    get("/a");
    http.last().end(failure(status, "etcd is down"));
    loop.advance(0s);
    if (status != 401) answerProbe(500);
    loop.advance(1min);
    CHECK(api.health().lastReportingGap() == loop.wall());
  }
  CHECK_THAT(api.health().outage(), mentions("etcd is down"));
  CHECK(api.health().sinceContact() == 4min);
  CHECK(log.lines.size() == 1);
  get("/a");
  http.last().end(failure(404));
  loop.advance(1s);
  CHECK(api.health().outage().empty());
  CHECK(api.health().lastReportingGap() == kNoon + 4min);
  CHECK(log.lines.size() == 2);
}

TEST_CASE_METHOD(Server, "a request that fails or hangs is no outage while the server says that it is ready") {
  get("/a");
  http.last().end(GENERATE(failure(500), failure(503), HttpResponse{.failure = "timed out", .timedOut = true}));
  loop.advance(0s);
  answerProbe(GENERATE(200, 403));
  CHECK_FALSE(api.health().lastReportingGap());
}

TEST_CASE("a verdict on one object is no outage") {
  for (const HttpResponse& response : {failure(403), failure(422), failure(500, "failed calling webhook \"a\"")}) {
    CHECK(readReply(response).refused());
  }
  CHECK_FALSE(readReply(failure(409)).refused());
  CHECK_THAT(readReply({.status = 502, .body = "Bad Gateway"}).message, mentions("502") && mentions("Bad Gateway"));
}
