#include "khcheck/loop.h"
#include "khcheck/staleness.h"
#include "support/builders.h"
#include "support/catch.h"
#include "support/one_check.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

TEST_CASE_METHOD(World, "a new check runs at once, then steps from the time it was due") {
  endPod(beginAtNoon(), 8s, true);
  CHECK(state->uuid == runId('1'));
  CHECK(state->claim->deadline == kNoon + 5min);
  report(7s);
  CHECK(step(9s) == "wait until 1m0s");
  SECTION("a slow start does not move the schedule") {
    CHECK(step(63s) == "start, due 1m0s");
  }
  SECTION("a restart keeps it") {
    check = makeOfKind(Kind::KhCheck, makeSpec(), "{}", nullptr, kNoon + 30s);
    observed = {};
    CHECK(step(30s) == "wait until 1m0s");
  }
  SECTION("a check made anew under the same name runs at once") {
    check.meta.uid = "owner-2";
    observed.checkConfirmed = false;
    CHECK(step(20s) == "read check");
    observed.checkConfirmed = true;
    CHECK(step(20s) == "start, due 20s");
  }
  SECTION("a check that is being deleted does not run") {
    check.meta.deleting = true;
    CHECK(step(2min) == "wait");
  }
  SECTION("a claim from a wrong clock does not stop it") {
    CHECK(step(-24h) == "start, due -24h0m0s");
  }
}

TEST_CASE_METHOD(World, "runs never overlap, and a late one is followed by one run") {
  beginAtNoon();
  CHECK(step(3min) == "wait until 5m2s");
  report(210s);
  pods.clear();
  CHECK(step(211s) == "start, due 3m0s");
  endPod(createPod(), 213s, true);
  report(212s);
  CHECK(step(214s) == "wait until 4m0s");
}

TEST_CASE_METHOD(World, "a report stands when its pod lingers or vanishes") {
  SECTION("removed when the next run is due") {
    beginAtNoon();
    report(5s);
    CHECK(step(59s) == "wait until 1m0s");
    CHECK(step(60s) == kDeleteFirstPod);
  }
  SECTION("but only 30 s after the report") {
    beginAtNoon();
    report(50s);
    CHECK(step(60s) == "wait until 1m20s");
    CHECK(step(80s) == kDeleteFirstPod);
  }
  SECTION("removed at the deadline") {
    check = makeOfKind(Kind::KhCheck, makeSpec("1h"));
    beginAtNoon();
    report(5s);
    CHECK_THAT(step(299s), mentions("wait until 5m"));
    CHECK(step(302s) == kDeleteFirstPod);
  }
  SECTION("vanished") {
    beginAtNoon();
    report(5s);
    pods.clear();
    CHECK(step(6s) == "wait until 1m0s");
  }
  CHECK(state->result.ok);
}

TEST_CASE_METHOD(World, "an edit runs the check again at once, alone, with no error") {
  beginAtNoon();
  edit(makeSpec("2m"), "{}", 10s);
  CHECK(step(10s) == "start, due 10s");
  CHECK_FALSE(state->result.exists());
  CHECK(step(10s) == kDeleteFirstPod);
  pods.front().meta.deleting = true;
  CHECK(step(10s) == "create pod");
}

TEST_CASE_METHOD(World, "a new master takes over an open run") {
  beginAtNoon();
  masterSince = kNoon + 1min;
  observed = {};
  SECTION("its pod goes on") {
    CHECK(step(1min) == "wait until 5m2s");
  }
  SECTION("a pod that was never made is made after a live read, with its whole timeout") {
    pods.clear();
    CHECK(step(1min) == "read pod");
    observed.podConfirmed = true;
    CHECK(step(1min) == "store");
    CHECK(step(1min) == "create pod");
    CHECK(state->uuid == runId('1'));
    CHECK(state->claim->deadline == kNoon + 6min);
  }
  SECTION("a pod of an unknown run is deleted only after a live read") {
    pods.push_back(runningPod({.uuid = runId('7'), .pod = "dns-7"}));
    CHECK(step(1min) == "read state");
    observed.confirmedStray = pods.back().meta.uid;
    CHECK(step(1min) == "delete dns-7");
  }
}

TEST_CASE_METHOD(World, "what v2 left is carried on") {
  state = leftByV2(kNoon - 20s);
  SECTION("the next run is one interval after LastRun") {
    CHECK(step(0s) == "wait until 40s");
    CHECK(step(40s) == "start, due 40s");
  }
  SECTION("its live pod is an open run") {
    pods.push_back(runningPod({.uuid = runId('7'), .pod = "dns-7", .start = kNoon - 5s, .deadline = kNoon + 90s}));
    CHECK(step(0s) == "store");
    CHECK(state->uuid == runId('7'));
    CHECK(step(1min) == "wait until 1m32s");
  }
  SECTION("a pod whose report it took does not time out") {
    pods.push_back(runningPod({.uuid = state->uuid, .pod = "dns-9", .start = kNoon - 25s, .deadline = kNoon + 9s}));
    CHECK(step(0s) == "store");
    CHECK(step(11s) == "delete dns-9");
    CHECK(state->result.ok);
  }
}

TEST_CASE_METHOD(World, "a check scheduled for 01:00 does not run when the operator restarts at noon") {
  check = makeCheck(annotation("schedule", "0 1 * * *"));
  SECTION("it has never run") {
    CHECK(step(0s) == "store");
  }
  SECTION("it ran at 01:00, or missed that") {
    const WallTime ran = kNoon - GENERATE(11h, 35h);
    check.meta.created = kNoon - 100h;
    state = reported(claimed(check, nullptr, '9', ran), ran + 5s);
    state->timing = check.annotations.timing;
  }
  CHECK(step(0s) == "wait until 13h0m0s");
  CHECK(step(13h) == "start, due 13h0m0s");
  report(13h + 5s);
  CHECK(step(13h + 6s) == "wait until 37h0m0s");
}

TEST_CASE_METHOD(World, "a suspended check finishes its run, rests, and resumes with one run") {
  beginAtNoon();
  edit(makeSpec(), annotation("suspend", "true"), 1s);
  CHECK(step(1s) == "store");
  CHECK(step(1s) == "wait until 5m2s");
  report(5s);
  pods.clear();
  CHECK(step(1h) == "wait");
  CHECK_FALSE(khcheck::stalenessOf(check, &*state, 3, kNoon + 1h).staleAt);
  edit(makeSpec(), "{}", 2h);
  CHECK(khcheck::stalenessOf(check, &*state, 3, kNoon + 2h).staleAt == kNoon + 2h + 8min);
  CHECK(step(2h) == "store");
  CHECK(step(2h) == "start, due 2h0m0s");
  const Check afterRestart = makeOfKind(Kind::KhCheck, makeSpec(), "{}", nullptr, kNoon + 9h);
  CHECK(khcheck::stalenessOf(afterRestart, &*state, 3, kNoon + 9h).staleAt == kNoon + 2h + 8min);
}

TEST_CASE_METHOD(World, "each new run-now value starts one run, and leaves the schedule alone") {
  beginAtNoon();
  edit(makeSpec(), annotation("run-now", "a"), 1s);
  CHECK(step(1s) == "wait until 5m2s");
  report(5s);
  pods.clear();
  CHECK_THAT(step(6s), mentions("start"));
  report(7s);
  CHECK(step(8s) == "wait until 1m0s");
  edit(makeSpec(), annotation("run-now", "b"), 9s);
  CHECK_THAT(step(9s), mentions("start"));
}
