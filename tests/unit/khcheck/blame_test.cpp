#include "khcheck/blame.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::testing;

namespace {

/// `shop` depends on `ingress`. Times count from noon, and a run takes two seconds unless the test says otherwise.
struct ShopAndIngress {
  static void finishRun(run::State& state, bool ok, Duration at, const std::string& took = "2s") {
    state = run::withResult(state, {.ok = ok,
                                    .errors = ok ? Texts{} : Texts{"down"},
                                    .runDuration = took,
                                    .author = "kh-0",
                                    .at = after(kNoon, at)});
  }
  static void pass(run::State& state, Duration at) { finishRun(state, true, at); }
  static void fail(run::State& state, Duration at) { finishRun(state, false, at); }

  [[nodiscard]] std::string verdictAt(Duration now, std::size_t staleAfterIntervals = 0) const {
    const run::Incidents incidents = ingress.incidents();
    const khcheck::Dependency dependency{.check = shared(makeCheck()),
                                         .state = ingress.result.exists() ? &ingress : nullptr,
                                         .lastIncident = incidents.all().empty() ? nullptr : &incidents.all().back()};
    const khcheck::Blame blame = khcheck::findBlame(check, shop, {dependency}, staleAfterIntervals, after(kNoon, now));
    if (blame.cause != nullptr) return blame.rerunAt ? "run again" : "blocked";
    return blame.undecided ? "waiting" : "its own";
  }

  run::Check check = makeCheck();
  run::State shop;
  run::State ingress;
};

}  // namespace

TEST_CASE_METHOD(ShopAndIngress, "blame waits for a dependency's next result, and no longer than its timeout") {
  pass(ingress, 0s);
  fail(shop, 30s);
  CHECK(verdictAt(31s) == "waiting");
  CHECK(verdictAt(331s) == "its own");
  pass(ingress, 33s);
  CHECK(verdictAt(34s) == "its own");
}

TEST_CASE_METHOD(ShopAndIngress, "blame stays with a dependency until the check has run since its recovery") {
  fail(shop, 30s);
  fail(ingress, 33s);
  CHECK(verdictAt(34s) == "blocked");
  CHECK(verdictAt(1h, 3) == "its own");
  pass(ingress, 90s);
  CHECK(verdictAt(91s) == "run again");
  fail(shop, 95s);
  CHECK(verdictAt(96s) == "its own");
}

TEST_CASE_METHOD(ShopAndIngress, "blame is the check's own if it passed over a minute into the dependency's failure") {
  fail(ingress, 0s);
  pass(shop, 63s);
  fail(shop, 10min);
  CHECK(verdictAt(601s) == "its own");
  fail(ingress, 603s);
  CHECK(verdictAt(604s) == "its own");
  SECTION("also once the pass has left the history") {
    for (int run = 1; run <= 40; ++run) fail(shop, 10min + run * 10s);
    CHECK(verdictAt(20min) == "its own");
  }
  SECTION("also once the dependency has recovered") {
    pass(ingress, 11min);
    CHECK(verdictAt(661s) == "its own");
  }
}

TEST_CASE_METHOD(ShopAndIngress, "blame ignores a pass that does not show that the dependency is needless") {
  fail(ingress, 0s);
  SECTION("the pass began within the minute") {
    pass(shop, 62s);
  }
  SECTION("the pass was slow, and only ended later") {
    finishRun(shop, true, 4min, "3m50s");
  }
  SECTION("the pass was during an earlier incident") {
    pass(shop, 2min);
    pass(ingress, 3min);
  }
  fail(shop, 10min);
  CHECK(verdictAt(601s) == "waiting");
  fail(ingress, 603s);
  CHECK(verdictAt(604s) == "blocked");
}

TEST_CASE_METHOD(ShopAndIngress, "blame does not move to a blocked check when it begins to recover") {
  check = makeCheck(annotation("recovery-threshold", "2"));
  fail(ingress, 0s);
  fail(shop, 5s);
  pass(shop, 5min);
  CHECK(verdictAt(301s) == "blocked");
  pass(ingress, 6min);
  CHECK(verdictAt(361s) == "blocked");
}
