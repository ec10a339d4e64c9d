#include "status/conditions.h"
#include "support/catch.h"
#include "support/model_cluster.h"

using namespace kh;
using namespace kh::testing;

namespace {

struct Publishing : ModelCluster {
  status::WriteRefusals refusals{cluster.api, cluster.kinds()};
  bool mayWrite = true;
  status::Feed feed{cluster.api, settings, cluster.kinds(), cluster.dependencies, refusals};
  status::Conditions conditions{{cluster.api, feed, cluster.kinds().front(), [this] { return mayWrite; }}};

  [[nodiscard]] const run::Condition& condition() const { return cluster.checks.find(key("dns"))->condition; }
};

}  // namespace

TEST_CASE_METHOD(Publishing, "a status follows the passing of time, with one write for each change") {
  add("dns");
  advance(5s);
  CHECK(Texts{condition().state, condition().status} == Texts{"pending", "Unknown"});
  advance(9min);
  CHECK(Texts{condition().state, condition().status} == Texts{"stale", "False"});
  CHECK(cluster.api.counts().at({"patch", 200}) == 2);
}

TEST_CASE_METHOD(Publishing, "a guest beside the master writes no status") {
  mayWrite = false;
  add("dns");
  advance(5s);
  CHECK(condition().state.empty());
}
