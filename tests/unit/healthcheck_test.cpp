#include <nlohmann/json.hpp>

#include "healthcheck/health_checks.h"
#include "healthcheck/status.h"
#include "run/judge.h"
#include "run/pod_reaper.h"
#include "support/builders.h"
#include "unit/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

// Clusters hold statuses like this one, so every later version must read it. Never edit it.
constexpr const char* kStatusOfVersion1 = R"({"status":{"ok":false,"errors":["broken"],"runDuration":2000000000,
  "currentUUID":"","lastRunUnix":1767614400,"successCount":1,"failureCount":1,"lastOKUnix":1767614342,
  "lastFailureUnix":1767614402,"additionalMetadata":"ours\nkuberhealthy.io/record={\"version\":1,\"resultAt\":1767614402250,\"successes\":1,\"lastSuccess\":1767614342000,\"history\":\"1767614342,1500,0;491003,1,0\",\"claim\":{\"uuid\":\"u\",\"pod\":\"p\",\"owner\":\"owner-1\",\"due\":1767614400000,\"start\":1767614400100,\"deadline\":1767614700000,\"outcome\":\"reported\"},\"uuid\":\"u\",\"node\":\"n\",\"author\":\"kh-0\",\"latestUnix\":1767614402}"}})";

Workload makeHealthCheck() {
  return makeWorkload(Kind::HealthCheck, makeSpec("1m", JsonObject().raw("spec", kPodSpec).str()));
}

/// Stores the state, lets another writer patch it, and reads it back.
State stored(const State& state, bool v3Crd, const std::string& laterPatch = "{}") {
  nlohmann::json object = nlohmann::json::object();
  object.merge_patch(nlohmann::json::parse(healthcheck::writeStatus(state, 1, !v3Crd)));
  object["status"].merge_patch(nlohmann::json::parse(laterPatch));
  if (v3Crd) object["status"].erase("record");
  return healthcheck::readStatus(JsonDocument(object.dump()).root()).value();
}

PastRun pastRun(WallTime ended, PastRun::Kind kind = PastRun::Kind::Passed) {
  return {.ended = std::chrono::floor<std::chrono::seconds>(ended), .took = 1500ms, .kind = kind};
}

}  // namespace

TEST_CASE("a HealthCheck's status of version 1 opens whole") {
  const State state = healthcheck::readStatus(JsonDocument(kStatusOfVersion1).root()).value();
  CHECK(
      state.result ==
      Result{
          .ok = false, .errors = {"broken"}, .runDuration = "2s", .node = "n", .author = "kh-0", .at = kNoon + 2250ms});
  CHECK(state.claim->outcome == Outcome::Reported);
  CHECK(state.note == "ours");
  CHECK(state.tally().successes == 1);
  CHECK(state.tally().failingSince == kNoon + 2250ms);
  CHECK(state.history().runs().front() == pastRun(kNoon - 58s));
  CHECK(state.history().uptime(kNoon) == 0.5);
}

TEST_CASE("a HealthCheck's state survives either CRD") {
  const bool v3Crd = GENERATE(false, true);
  const Workload check = makeHealthCheck();
  const State first = reported(claimed(check), kNoon + 2250ms, {"broken"});
  State open = claimed(check, &first, '2', kNoon + 1min);
  open.note = "theirs";

  for (const State& state : {open, reported(open, kNoon + 62s)}) {
    const State read = stored(state, v3Crd);
    CHECK(std::tie(read.result, read.claim, read.earlier, read.earlierRuns, read.uuid, read.note) ==
          std::tie(state.result, state.claim, state.earlier, state.earlierRuns, state.uuid, state.note));
  }
}

TEST_CASE("what v3 writes over our status counts") {
  const State open = claimed(makeHealthCheck());
  const State taken = stored(open, true, R"({"currentUUID":"","ok":true,"lastOKUnix":1767614405,"successCount":1})");
  CHECK(taken.claim->outcome == Outcome::Reported);
  CHECK(taken.tally().successes == 1);

  const State replaced = stored(open, true, R"({"currentUUID":"theirs","lastRunUnix":1767614460})");
  CHECK(!replaced.claim);
  CHECK(replaced.uuid == "theirs");
}

TEST_CASE("a HealthCheck's pods are reaped by v3's defaults") {
  const Pod running = runningPod(*claimed(makeHealthCheck()).claim);
  Pod passed = running;
  passed.phase = PodPhase::Succeeded;
  passed.ending = Ending{.finishedAt = kNoon};
  Pod failed = passed;
  failed.phase = PodPhase::Failed;
  const auto doomed = [](const std::vector<const Pod*>& pods, Duration later,
                         const config::ReaperSettings& given = {}) {
    return choosePodsToReap(pods, healthcheck::reaperSettings(given), after(kNoon, later)).size();
  };

  CHECK(doomed({&passed, &passed, &failed, &failed, &failed}, 35h) == 2);
  CHECK(doomed({&passed, &failed}, 37h) == 1);
  CHECK(doomed({&running}, 2min) == 0);
  CHECK(doomed({&running}, 2min, {.maxPodAge = 1min}) == 1);
}

TEST_CASE("history keeps 30 runs and 24 hours, in little room") {
  std::string text;
  for (WallTime time = kNoon - 48h; time <= kNoon; time += 10min) {
    History history(text);
    history.add(pastRun(time, time < kNoon - 11h ? PastRun::Kind::Failed : PastRun::Kind::Passed));
    text = history.str();
  }
  const History history(text);
  CHECK(text.size() < 600);
  CHECK(history.runs().size() == 30);
  CHECK(history.runs().back() == pastRun(kNoon));
  CHECK(history.uptime(kNoon) == 67.0 / 139);
  CHECK(!history.uptime(kNoon + 24h));
}

TEST_CASE("damaged history reads as far as it is whole") {
  CHECK(History("5,1,0 5,1 x;;").runs().size() == 1);
  CHECK(History("99999999999999999999,1,0;1,-1,2").str().empty());
}

TEST_CASE("a run's second report replaces its entry in the history") {
  const State twice = reported(reported(claimed(makeCheck()), kNoon + 1s), kNoon + 2s, {"broken"});
  REQUIRE(twice.history().runs().size() == 1);
  CHECK(twice.history().runs().front().kind == PastRun::Kind::Failed);
}

TEST_CASE("a later report that was passed on by a replica with a slower clock is stored") {
  const State state = reported(claimed(makeCheck()), kNoon + 2s);
  const Pod pod = runningPod(*state.claim);
  const Report second{.errors = {"second"}};
  const Submission submission{.report = second,
                              .workload = state.meta.key,
                              .uuid = state.uuid,
                              .arrived = kNoon + 1500ms,
                              .relayed = true,
                              .state = &state,
                              .pod = &pod,
                              .podConfirmed = true,
                              .self = "kh-0"};
  CHECK(std::holds_alternative<verdict::Store>(judge(submission)));
}
