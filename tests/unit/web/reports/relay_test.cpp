#include <array>

#include "support/builders.h"
#include "support/catch.h"
#include "support/virtual_loop.h"
#include "web/reports/relay.h"

using namespace kh;
using namespace kh::testing;

namespace {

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

}  // namespace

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
