#include "status/check_state.h"
#include "run/model/record.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/shown_check.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

TEST_CASE_METHOD(Page, "a check is hidden until it has a result or something to say") {
  CHECK_FALSE(rowAt(1s).listed);
  CHECK_FALSE(status::computeCheckStatus(shared(check), nullptr, {pods, 3, kNoon}).listed);
  CHECK(rowAt(9min).listed);
  check.annotations = makeCheck(annotation("schedule", "nightly")).annotations;
  CHECK(rowAt(1s).listed);
  CHECK_THAT(std::string(rowAt(1s).errors().at(0)), mentions("kuberhealthy.io/schedule"));
}

TEST_CASE_METHOD(Page, "the result of an earlier check or job of the same name is not shown") {
  state = reported(state, kNoon + 5s);
  REQUIRE(rowAt(6s).listed);
  SECTION("the claim is another's") {
    check.meta.uid = "owner-2";
  }
  SECTION("the record names another owner") {
    state.claim.reset();
    state.owner = "owner-0";
    readRecord(JsonDocument(writeRecord(state).str()).root(), state);
  }
  SECTION("v2 stored it before the job was made") {
    check.kind = Kind::KhJob;
    state = leftByV2(kNoon - 1s);
  }
  SECTION("a replica that inherits results has claimed the job's only run") {
    check.kind = Kind::KhJob;
    state.claim->outcome = Outcome::Pending;
  }
  CHECK_FALSE(rowAt(6s).listed);
}

TEST_CASE_METHOD(Page, "a stale check is shown as failed, and says since when") {
  state = reported(state, kNoon + 5s);
  CHECK_FALSE(rowAt(8min).showsFailure());
  const status::CheckStatus row = rowAt(8min + 6s);
  CHECK(row.stale());
  CHECK(row.showsFailure());
  CHECK_THAT(std::string(row.errors().at(0)), mentions("2026-01-05T12:00:05Z"));
}

TEST_CASE_METHOD(Page, "a failure is shown only after the threshold's number in a row") {
  check.annotations.failureThreshold = 3;
  std::string shown;
  for (const char outcome : std::string("--+----+-")) {
    state = reported(claimed(check, &state), kNoon, outcome == '+' ? Texts{} : Texts{"broken"});
    CHECK(rowAt(1s).errors().empty() != rowAt(1s).showsFailure());
    const char verdict = rowAt(1s).showsFailure() ? '-' : '+';
    shown += rowAt(1s).listed ? verdict : '?';
  }
  CHECK(shown == "??+++--++");
}

TEST_CASE_METHOD(Page, "the uuid that is shown is never that of a run that can still report") {
  pods.cache().offer(JsonDocument(R"({"metadata":{"namespace":"team","name":"dns-1","resourceVersion":"5","labels":{
    "app":"kuberhealthy-check","kuberhealthy-check-name":"dns","kuberhealthy-run-id":")" +
                                  runId('1') + R"("}},"status":{"phase":"Running"}})")
                         .root());
  CHECK(uuidAt(1s).empty());
  state = reported(state, kNoon + 2s);
  CHECK(uuidAt(304s).empty());
  CHECK(uuidAt(305s) == runId('1'));
  SECTION("the next run's pod is yet to be seen") {
    state = claimed(check, &state, '2', kNoon + 6min);
    CHECK(uuidAt(6min) == runId('1'));
    state = reported(state, kNoon + 6min);
    CHECK(uuidAt(6min + 1s) == runId('1'));
  }
  SECTION("v2 started the run") {
    state.claim.reset();
    CHECK(uuidAt(3s).empty());
  }
}
