#include "web/routes.h"
#include "operator/operator.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/virtual_loop.h"
#include "web/assets.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE("the routes are those of the OpenAPI document") {
  const LogLines log;
  VirtualLoop loop;
  ScriptedHttp http;
  const Operator replica(loop, http, nullptr, nullptr, {});
  CHECK(replica.paths() == JsonDocument(*web::serveOpenApiAsJson().body).root()["paths"].keys());
}
