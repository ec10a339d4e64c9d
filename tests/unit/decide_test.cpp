#include "run/decide.h"

#include <list>

#include "run/schedule.h"
#include "run/staleness.h"
#include "support/builders.h"
#include "support/virtual_loop.h"
#include "unit/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

/// Times are counted from noon.
struct Describe {
  std::string operator()(const action::Wait& wait) const {
    return wait.until ? "wait until " + formatDuration(*wait.until - kNoon) : "wait";
  }
  std::string operator()(const Start& start) const { return "start, due " + formatDuration(start.due - kNoon); }
  std::string operator()(const action::Store& store) const {
    return store.state.result.ok ? "store" : join(store.state.result.errors, "|");
  }
  std::string operator()(action::CreatePod /*create*/) const { return "create pod"; }
  std::string operator()(const action::DeletePod& removal) const { return "delete " + removal.pod.key.name; }
  std::string operator()(action::SetPhase set) const { return set.phase == Phase::Running ? "Running" : "Completed"; }
  std::string operator()(const action::ReadPod& /*read*/) const { return "read pod"; }
  std::string operator()(action::ReadNamespace /*read*/) const { return "read namespace"; }
  std::string operator()(action::ReadWorkload /*read*/) const { return "read workload"; }
  std::string operator()(const action::ReadState& /*read*/) const { return "read state"; }
};

/// One workload under a master of long standing, whose caches are known to be current.
struct World {
  Workload workload = makeCheck();
  std::optional<State> state;
  std::list<Pod> pods;
  Memory memory{.podConfirmed = true, .workloadConfirmed = true, .namespaceTerminating = false};
  std::optional<WallTime> lastOutage;
  WallTime masterSince = kNoon - 48h;
  char runs = '0';

  /// Decides at that time after noon, and stores the claim or result that is asked for.
  std::string step(Duration time) {
    Facts facts{.workload = workload,
                .state = state ? &*state : nullptr,
                .memory = memory,
                .now = after(kNoon, time),
                .self = "kh-0",
                .masterSince = masterSince,
                .lastOutage = lastOutage};
    for (const Pod& pod : pods) facts.pods.push_back(&pod);
    const Action next = decide(facts);
    if (const auto* store = std::get_if<action::Store>(&next)) state = store->state;
    if (const auto* start = std::get_if<Start>(&next)) {
      state = withClaim(workload, facts.state, facts.pods, *start, runId(++runs), facts.now);
      memory.podExisted = false;
    }
    return std::visit(Describe(), next);
  }
  Pod& createPod() {
    memory.podExisted = true;
    return pods.emplace_back(runningPod(*state->claim));
  }
  Pod& beginAtNoon() {
    REQUIRE(step(0s) == "start, due 0s");
    REQUIRE(step(0s) == "create pod");
    return createPod();
  }
  void report(Duration time) { state = reported(*state, after(kNoon, time)); }
  void edit(const std::string& spec, const std::string& annotations, Duration time) {
    workload = makeWorkload(workload.kind, spec, annotations, &workload, after(kNoon, time));
  }
};

std::string checkError(const std::string& text) {
  return "Check execution error: team/dns: " + text;
}

void endPod(Pod& pod, Duration time, bool succeeded, const std::string& message = {}) {
  pod.phase = succeeded ? PodPhase::Succeeded : PodPhase::Failed;
  pod.ending = {.succeeded = succeeded, .summary = "exit code 3", .message = message, .seenAt = after(kNoon, time)};
}

constexpr const char* kDeleteFirstPod = "delete dns-1767614400";

}  // namespace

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
    workload = makeWorkload(Kind::Check, makeSpec(), "{}", nullptr, kNoon + 30s);
    memory = {};
    CHECK(step(30s) == "wait until 1m0s");
  }
  SECTION("a check made anew under the same name runs at once") {
    workload.meta.uid = "owner-2";
    memory.workloadConfirmed = false;
    CHECK(step(20s) == "read workload");
    memory.workloadConfirmed = true;
    CHECK(step(20s) == "start, due 20s");
  }
  SECTION("a check that is being deleted does not run") {
    workload.meta.deleting = true;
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

TEST_CASE_METHOD(World, "a run that is silent until its deadline fails, and its pod is deleted") {
  Pod& pod = beginAtNoon();
  std::string expected = "timed out waiting for checker pod to report in";
  if (GENERATE(false, true)) {
    pod.phase = PodPhase::Pending;
    pod.obstacle = "Unschedulable: no room";
    expected = "failed to see pod running within timeout: Unschedulable: no room";
  }
  CHECK(step(301s) == "wait until 5m2s");
  memory.podConfirmed = false;
  CHECK(step(302s) == "read pod");
  memory.podConfirmed = true;
  CHECK(step(302s) == checkError(expected));
  CHECK(state->result.executionError);
  CHECK(state->result.author == "kh-0");
  CHECK(step(302s) == kDeleteFirstPod);
}

TEST_CASE_METHOD(World, "a run that cannot be made fails at once") {
  SECTION("the image cannot be pulled") {
    Pod& pod = beginAtNoon();
    pod.cannotPullImage = true;
    pod.obstacle = "not found";
    CHECK(step(1s) == checkError("error when waiting for pod to start: ErrImagePull: not found"));
    CHECK(step(1s) == kDeleteFirstPod);
    pods.clear();
  }
  SECTION("the pod is refused") {
    step(0s);
    memory.refusal = "exceeded quota";
    CHECK(step(0s) == checkError("failed to create pod for checker: exceeded quota"));
  }
  SECTION("the podSpec is unusable") {
    workload = makeWorkload(Kind::Check, makeSpec("1m", "{}"));
    step(0s);
    CHECK_THAT(step(0s), mentions(checkError("")) && mentions("spec.podSpec.containers"));
  }
  CHECK(step(2s) == "wait until 1m0s");
}

TEST_CASE_METHOD(World, "a pod that exits without reporting fails within five seconds") {
  endPod(beginAtNoon(), 10s, GENERATE(false, true), "out of luck");
  CHECK_THAT(step(10s), mentions("wait until"));
  CHECK_THAT(step(15s), mentions(checkError("")) && mentions("exit code 3") && mentions("out of luck"));
}

TEST_CASE_METHOD(World, "a check may be judged by its exit code") {
  workload = makeCheck(annotation("result-from", "exit-code"));
  const bool passes = GENERATE(false, true);
  endPod(beginAtNoon(), 10s, passes, "no such host");
  CHECK(step(15s) == (passes ? "store" : "no such host"));
  CHECK(state->result.exists());
  CHECK_FALSE(state->result.executionError);
  CHECK(state->claim->byExitCode);
  CHECK(state->result.node == "node-a");
}

TEST_CASE_METHOD(World, "a check's lost pod is replaced twice at most") {
  const std::string how = GENERATE("vanishes", "is terminating", "is evicted");
  const auto lose = [&](Pod& pod) {
    pod.meta.deleting = how == "is terminating";
    pod.disrupted = how == "is evicted";
    if (pod.disrupted) endPod(pod, 0s, false);
    if (how == "vanishes") pods.clear();
  };
  lose(beginAtNoon());
  for (int replacement = 0; replacement < 2; ++replacement) {
    const Claim before = *state->claim;
    REQUIRE(step(0s) == "start, due 0s");
    CHECK(state->claim->pod != before.pod);
    CHECK(state->uuid != before.uuid);
    CHECK_FALSE(state->result.exists());
    lose(createPod());
  }
  CHECK(step(0s) == checkError("pod deleted unexpectedly"));
}

TEST_CASE_METHOD(World, "a check is run once more if the API server was lost during its run") {
  beginAtNoon();
  lastOutage = kNoon + 1min;
  REQUIRE(step(302s) == "start, due 0s");
  CHECK_FALSE(state->result.exists());
  CHECK(step(302s) == kDeleteFirstPod);
  pods.clear();
  createPod();
  CHECK(step(604s) == checkError("timed out waiting for checker pod to report in"));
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
    workload = makeWorkload(Kind::Check, makeSpec("1h"));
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
  memory = {};
  SECTION("its pod goes on") {
    CHECK(step(1min) == "wait until 5m2s");
  }
  SECTION("a pod that was never made is made after a live read, with its whole timeout") {
    pods.clear();
    CHECK(step(1min) == "read pod");
    memory.podConfirmed = true;
    CHECK(step(1min) == "store");
    CHECK(step(1min) == "create pod");
    CHECK(state->uuid == runId('1'));
    CHECK(state->claim->deadline == kNoon + 6min);
  }
  SECTION("a pod of an unknown run is deleted only after a live read") {
    pods.push_back(runningPod({.uuid = runId('7'), .pod = "dns-7"}));
    CHECK(step(1min) == "read state");
    memory.confirmedStray = pods.back().meta.uid;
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

TEST_CASE_METHOD(World, "a job runs once and ends Completed, whatever its result") {
  workload = makeJob();
  beginAtNoon();
  REQUIRE(step(0s) == "Running");
  workload.phase = Phase::Running;
  SECTION("it reports, and an edit does not run it again") {
    edit(makeSpec("2m"), "{}", 1s);
    workload.phase = Phase::Running;
    CHECK(step(1s) == "wait until 5m2s");
    report(5s);
  }
  SECTION("its pod is deleted") {
    pods.clear();
    // What was read while the job was new may predate the pod.
    CHECK(step(1s) == "read pod");
    memory.phaseAtRead = Phase::Running;
    CHECK(step(1s) == "Job execution error: team/dns: pod deleted unexpectedly");
  }
  SECTION("it is silent during an outage") {
    lastOutage = kNoon + 1min;
    CHECK(step(302s) == "Job execution error: team/dns: timed out waiting for checker pod to report in");
  }
  CHECK(step(303s) == "Completed");
  workload.phase = Phase::Completed;
  pods.clear();
  CHECK(step(24h) == "wait");
  state.reset();
  CHECK(step(24h) == "wait");
}

TEST_CASE_METHOD(World, "a job found Running with no pod is completed and not run") {
  workload = makeJob();
  workload.phase = Phase::Running;
  CHECK_THAT(step(0s), mentions("Job execution error: team/dns: pod deleted unexpectedly"));
  CHECK(step(0s) == "Completed");
}

TEST_CASE_METHOD(World, "a check scheduled for 01:00 does not run when the operator restarts at noon") {
  workload = makeCheck(annotation("schedule", "0 1 * * *"));
  SECTION("it has never run") {
    CHECK(step(0s) == "store");
  }
  SECTION("it ran at 01:00, or missed that") {
    const WallTime ran = kNoon - GENERATE(11h, 35h);
    workload.meta.created = kNoon - 100h;
    state = reported(claimed(workload, nullptr, '9', ran), ran + 5s);
    state->timing = workload.options.timing;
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
  CHECK_FALSE(stalenessOf(workload, &*state, 3, kNoon + 1h).staleAt);
  edit(makeSpec(), "{}", 2h);
  CHECK(stalenessOf(workload, &*state, 3, kNoon + 2h).staleAt == kNoon + 2h + 8min);
  CHECK(step(2h) == "store");
  CHECK(step(2h) == "start, due 2h0m0s");
  const Workload afterRestart = makeWorkload(Kind::Check, makeSpec(), "{}", nullptr, kNoon + 9h);
  CHECK(stalenessOf(afterRestart, &*state, 3, kNoon + 9h).staleAt == kNoon + 2h + 8min);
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

TEST_CASE_METHOD(World, "a run that a v2 master stamped is open, and its OK is no result") {
  const bool job = GENERATE(false, true);
  if (job) workload = makeJob();
  if (job) workload.phase = Phase::Completed;
  state = leftByV2(kNoon);
  state->foreignResult = true;
  Pod& pod =
      pods.emplace_back(runningPod({.uuid = state->uuid, .pod = "dns-9", .start = kNoon - 9s, .deadline = kNoon + 1h}));
  memory.podConfirmed = false;
  CHECK(step(1s) == "read pod");
  memory.podConfirmed = true;
  CHECK(step(1s) == "store");
  CHECK_FALSE(state->result.exists());
  if (job) CHECK(step(1s) == "Running");
  if (job) workload.phase = Phase::Running;
  SECTION("it crashes") {
    endPod(pod, 2s, false);
  }
  SECTION("it is deleted") {
    pods.clear();
  }
  CHECK_THAT(step(10s), mentions(job ? "Job execution error" : "start"));
}

TEST_CASE_METHOD(World, "a pod that goes with its job or its namespace is no failure") {
  workload = makeJob();
  beginAtNoon().meta.deleting = true;
  workload.phase = Phase::Running;
  memory = {};
  CHECK(step(1s) == "read workload");
  memory.workloadConfirmed = true;
  CHECK(step(1s) == "read namespace");
  memory.namespaceTerminating = true;
  CHECK(step(1s) == "wait");
}

TEST_CASE_METHOD(World, "a report that was left as the termination message is the result") {
  const bool passes = GENERATE(false, true);
  endPod(beginAtNoon(), 10s, false,
         passes ? R"(kuberhealthy-report: {"OK":true})" : R"(kuberhealthy-report: {"Errors":["a","b"]})");
  CHECK(step(10s) == (passes ? "store" : "a|b"));
  CHECK(state->result.exists());
  CHECK_FALSE(state->result.executionError);
}

TEST_CASE_METHOD(World, "the time with no master is no part of a result") {
  workload = makeCheck(annotation("result-from", "exit-code"));
  Pod& pod = beginAtNoon();
  masterSince = kNoon + 3h;
  endPod(pod, 3h, true);
  SECTION("it had passed") {
    pod.ending->finishedAt = kNoon + 7s;
    CHECK(step(3h) == "store");
    CHECK(state->result.runDuration == "7s");
    CHECK(state->result.at == kNoon + 7s);
  }
  SECTION("it would have timed out") {
    pod.ending->finishedAt = kNoon + 1h;
    CHECK(step(3h) == "start, due 0s");
    CHECK_FALSE(state->result.exists());
  }
  SECTION("a job's time-out took no longer than its timeout") {
    workload = makeJob();
    workload.phase = Phase::Running;
    pod = runningPod(*state->claim);
    CHECK_THAT(step(3h), mentions("timed out"));
    CHECK(state->result.runDuration == "5m2s");
  }
}

TEST_CASE("cron schedules are read as a CronJob reads them") {
  const StringMap next = {{"* * * * *", "2026-01-05T12:01:00Z"},       {"0 12 * * *", "2026-01-06T12:00:00Z"},
                          {"*/15 * * * *", "2026-01-05T12:15:00Z"},    {"5,50 9-17/4 * * *", "2026-01-05T13:05:00Z"},
                          {"0 0 * * SAT,sun", "2026-01-10T00:00:00Z"}, {"0 0 * * 7", "2026-01-11T00:00:00Z"},
                          {"0 0 20 * fri", "2026-01-09T00:00:00Z"},    {"0 0 29 feb *", "2028-02-29T00:00:00Z"},
                          {"0 0 31 2-5 *", "2026-03-31T00:00:00Z"},    {"@monthly", "2026-02-01T00:00:00Z"}};
  for (const auto& [text, time] : next) {
    const Expected<Cron> cron = Cron::parse(text);
    CHECK((cron ? formatTime(cron->next(kNoon)) : cron.error()) == time);
  }
  const StringMap refused = {{"", "five fields"},           {"* * * * * *", "five fields"},
                             {"60 * * * *", "minute"},      {"*/0 * * * *", "minute"},
                             {"1, * * * *", "minute"},      {"* 5-2 * * *", "hour"},
                             {"* * 0 * *", "day of month"}, {"* * * 13 *", "month"},
                             {"* * * * 8", "day of week"},  {"0 0 30 2 *", "never"}};
  for (const auto& [text, cause] : refused) {
    const Expected<Cron> cron = Cron::parse(text);
    CHECK_THAT(cron ? text : cron.error(), mentions(cause));
  }
}

TEST_CASE("a day of month of */1 restricts nothing, so the day of week decides") {
  CHECK(formatTime(Cron::parse("0 0 */1 * fri")->next(kNoon)) == "2026-01-09T00:00:00Z");
}

TEST_CASE("run ids are version 4 UUIDs, and pod names fit") {
  CHECK(formatUuid(0, 0) == "00000000-0000-4000-8000-000000000000");
  CHECK(formatUuid(~0ULL, ~0ULL) == "ffffffff-ffff-4fff-bfff-ffffffffffff");
  CHECK(isUuid(runId('A')));
  CHECK_FALSE(isUuid(runId('g')));
  CHECK_FALSE(isUuid(runId('1') + "1"));
  Workload check = makeCheck();
  check.meta.key.name.assign(253, 'a');
  CHECK(claimed(check).claim->pod.size() <= 253);
}
