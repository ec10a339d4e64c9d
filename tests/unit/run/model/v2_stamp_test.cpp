#include "run/model/v2_stamp.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

/// v2 wrote OK at noon, a minute into the run.
struct LeftByV2 {
  State state = leftByV2(kNoon);
  Pod pod = runningPod({.uuid = state.uuid, .pod = "dns-9", .start = kNoon - 1min});

  LeftByV2() { state.foreignResult = true; }
  [[nodiscard]] bool isStamp() const { return isV2Stamp(state, &pod, false); }
  bool isStampIfEnded(Duration time, bool succeeded) {
    pod.termination = {.succeeded = succeeded, .finishedAt = after(kNoon, time)};
    return isStamp();
  }
};

}  // namespace

TEST_CASE_METHOD(LeftByV2, "what v2 wrote with a node is a stamp, unless it came just after the pod's end") {
  CHECK(isStamp());
  CHECK_FALSE(isStampIfEnded(-4s, true));
  CHECK(isStampIfEnded(5s, true));
  CHECK(isStampIfEnded(-40s, true));
  CHECK(isStampIfEnded(-4s, false));
  state.result.ok = false;
  CHECK_FALSE(isStampIfEnded(-4s, false));
}

TEST_CASE_METHOD(LeftByV2, "what v2 wrote with no node is a stamp, unless it has no duration or the pod is ours") {
  state.result.node.clear();
  CHECK(isStamp());
  CHECK(isStampIfEnded(-4s, true));
  SECTION("a job's report") {
    state.result.runDuration = GENERATE("", "0s");
  }
  SECTION("a report of our own run") {
    pod.ownerUid = "owner-1";
  }
  CHECK_FALSE(isStamp());
}

TEST_CASE_METHOD(LeftByV2, "with no pod, a stamp shows by its duration, or by our having seen the pod deleted") {
  CHECK_FALSE(isV2Stamp(state, nullptr, false));
  CHECK(isV2Stamp(state, nullptr, true));
  state.result.runDuration = "41.203918442s";
  CHECK_FALSE(isV2Stamp(state, nullptr, false));
  state.result.node.clear();
  CHECK(isV2Stamp(state, nullptr, false));
  state.result.runDuration = "41.203s";
  CHECK_FALSE(isV2Stamp(state, nullptr, false));
  state.result.runDuration = "-8s";
  CHECK(isV2Stamp(state, nullptr, false));
}

TEST_CASE_METHOD(LeftByV2, "neither our own result nor that of the run before is a stamp") {
  SECTION("ours") {
    state.foreignResult = false;
  }
  SECTION("the run before") {
    pod.meta.created = kNoon + 1s;
  }
  CHECK_FALSE(isStamp());
}
