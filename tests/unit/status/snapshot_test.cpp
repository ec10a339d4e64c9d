#include "status/snapshot.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/model_cluster.h"

using namespace kh;
using namespace kh::testing;

TEST_CASE_METHOD(ModelCluster, "a run with no claim is not taken for closed while pods cannot be read") {
  const run::State state = leftByV2(kNoon);
  REQUIRE_FALSE(state.uuid.empty());
  advance(1s);
  CHECK(status::harmlessUuid(state, cluster.pods, loop.wall()) == state.uuid);
  ++link.faults.refusing;
  advance(30s);
  CHECK(status::harmlessUuid(state, cluster.pods, loop.wall()).empty());
}
