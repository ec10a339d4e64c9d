#include <deque>

#include "kube/auth/authenticated_client.h"
#include "support/catch.h"
#include "support/credentials_rig.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

/// A signed client whose source gives the answers in turn, and the last one for ever.
struct Signing : Rig<VirtualLoop> {
  std::deque<Expected<Credentials>> answers;
  int asked = 0;
  Duration delay = 0s;
  CredentialSource source = [this](const OnCredentials& done) {
    ++asked;
    const Expected<Credentials> answer = answers.front();
    if (answers.size() > 1) answers.pop_front();
    return loop.after(delay, [answer, done] { done(answer); });
  };
  std::unique_ptr<HttpClient> client = makeAuthenticatedClient(loop, factory, {}, throttled(loop, source));
};

}  // namespace

TEST_CASE_METHOD(Signing, "credentials are kept until they expire") {
  answers = {Credentials{.authorization = "a", .expiresAt = loop.wall() + 1h}, Credentials{"b"}};
  CHECK(get(loop, *client).body == "a");
  loop.advance(59min);
  CHECK(get(loop, *client).body == "a");
  loop.jumpWallClock(1min);
  CHECK(get(loop, *client).body == "b");
}

TEST_CASE_METHOD(Signing, "a stream is opened again after a 401, and outlives a change of certificate") {
  answers = {Credentials{wire.rejected}, Credentials{"a", "one", "key", loop.wall() + 1min}, Credentials{"b", "two"}};
  wire.latency = 1h;
  std::string data;
  const Handle watch = client->stream({.timeout = 3h}, {.onData = [&](std::string_view part) { data += part; }},
                                      [](const HttpResponse&) {});
  loop.advance(90min);
  CHECK(wire.requests.at(1).timeout == 2h);
  wire.latency = 0s;
  CHECK(get(loop, *client).body == "b");
  CHECK(wire.endpoints.back().clientCertificatePem == "two");
  loop.advance(30min);
  CHECK(data == "a");
}

TEST_CASE_METHOD(Signing, "a caller's own token is neither replaced nor renewed") {
  answers = {Credentials{"ours"}};
  CHECK(get(loop, *client, {.headers = {{"authorization", wire.rejected}}}).status == 401);
  CHECK(asked == 0);
}

TEST_CASE_METHOD(Signing, "a source that fails, or whose token is rejected, is rested and then recovers") {
  const bool fails = GENERATE(true, false);
  answers = {fails ? Expected<Credentials>(Error{"broken"}) : Credentials{wire.rejected}};
  for (int i = 0; i < 600; ++i, loop.advance(100ms)) {
    const HttpResponse response = get(loop, *client);
    REQUIRE((fails ? response.status == 0 && response.failure.ends_with("broken") : response.status == 401));
  }
  CHECK(asked <= 7);
  answers = {Credentials{"good"}};
  loop.advance(30s);
  CHECK(get(loop, *client).ok());
}

TEST_CASE_METHOD(Signing, "waiting requests time out, and can be dropped") {
  answers = {Credentials{"a"}};
  delay = 20s;
  std::vector<HttpResponse> responses;
  const auto record = [&](const HttpResponse& response) { responses.push_back(response); };
  const Handle hasty = client->send({.timeout = 5s}, record);
  const Handle patient = client->send({.timeout = 30s}, record);
  static_cast<void>(client->send({.timeout = 30s}, record));
  loop.advance(1min);
  REQUIRE(responses.size() == 2);
  CHECK(responses[0].timedOut);
  CHECK(responses[1].ok());
  CHECK(wire.requests.size() == 1);
}

TEST_CASE_METHOD(Signing, "a callback may destroy the client") {
  answers = {GENERATE(true, false) ? Expected<Credentials>(Error{"broken"}) : Credentials{"a"}};
  int calls = 0;
  const auto destroy = [&](const HttpResponse&) {
    ++calls;
    client.reset();
  };
  const Handle first = client->send({}, destroy);
  const Handle second = client->send({}, destroy);
  loop.advance(1min);
  CHECK(calls == 1);
}
