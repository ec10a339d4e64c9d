#include "base/url.h"
#include "operator/operator.h"
#include "support/builders.h"
#include "support/virtual_loop.h"
#include "unit/catch.h"
#include "web/assets.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE("the routes are those of the OpenAPI document") {
  const LogLines log;
  VirtualLoop loop;
  ScriptedHttp http;
  const control::Operator replica(loop, http, nullptr, nullptr, {});
  CHECK(replica.paths() == JsonDocument(*web::serveOpenApiAsJson().body).root()["paths"].keys());
}

TEST_CASE("a link is sent escaped, and shown without its secrets") {
  const Expected<Link> link = parseLink("https://me:secret@[::1]:8443/a b/%41?key=secret&c=\"#part");
  REQUIRE(link);
  CHECK(link->origin == "https://me:secret@[::1]:8443");
  CHECK(link->target == "/a%20b/%41?key=secret&c=%22");
  CHECK(link->shown == "https://[::1]:8443/a%20b/%41");
  CHECK(parseLink("http://shop?a")->target == "/?a");
  CHECK(!parseLink("shop/page"));
}
