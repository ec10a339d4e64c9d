#pragma once

#include <list>

#include "khcheck/loop.h"
#include "khjob/trigger.h"
#include "run/engine/decision.h"
#include "support/builders.h"
#include "support/catch.h"

namespace kh::testing {

using namespace kh::run;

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
  std::string operator()(const action::StopPod& stop) const { return "stop " + stop.pod.key.name; }
  std::string operator()(action::ReadPodEvents /*read*/) const { return "read events"; }
  std::string operator()(action::SetPhase set) const { return set.phase == Phase::Running ? "Running" : "Completed"; }
  std::string operator()(const action::ReadPod& /*read*/) const { return "read pod"; }
  std::string operator()(action::ReadNamespace /*read*/) const { return "read namespace"; }
  std::string operator()(action::ReadCheck /*read*/) const { return "read check"; }
  std::string operator()(const action::ReadState& /*read*/) const { return "read state"; }
};

/// One check under a master of long standing, whose caches are known to be current.
struct World {
  Check check = makeCheck();
  std::optional<State> state;
  std::list<Pod> pods;
  Observations observed{
      .podConfirmed = true, .checkConfirmed = true, .namespaceTerminating = false, .podWarnings = Texts()};
  bool keepsFailedPods = false;
  std::optional<WallTime> lastReportingGap;
  WallTime masterSince = kNoon - 48h;
  char runs = '0';

  /// Decides at that time after noon, and stores the claim or result that is asked for.
  std::string step(Duration time) {
    Facts facts{.check = check,
                .state = state ? &*state : nullptr,
                .observed = observed,
                .now = after(kNoon, time),
                .self = "kh-0",
                .masterSince = masterSince,
                .lastReportingGap = lastReportingGap,
                .keepsFailedPods = keepsFailedPods};
    for (const Pod& pod : pods) facts.pods.push_back(&pod);
    const Action next = check.runsOnce() ? khjob::decide(facts) : khcheck::decide(facts);
    if (const auto* store = std::get_if<action::Store>(&next)) state = store->state;
    if (const auto* start = std::get_if<Start>(&next)) {
      state = withClaim(check, facts.state, facts.pods, *start, runId(++runs), facts.now);
      observed.podExisted = false;
    }
    return std::visit(Describe(), next);
  }
  Pod& createPod() {
    observed.podExisted = true;
    return pods.emplace_back(runningPod(*state->claim));
  }
  Pod& beginAtNoon() {
    REQUIRE(step(0s) == "start, due 0s");
    REQUIRE(step(0s) == "create pod");
    return createPod();
  }
  void report(Duration time) { state = reported(*state, after(kNoon, time)); }
  void edit(const std::string& spec, const std::string& annotations, Duration time) {
    check = makeOfKind(check.kind, spec, annotations, &check, after(kNoon, time));
  }
};

inline void endPod(Pod& pod, Duration time, bool succeeded, const std::string& message = {}) {
  pod.phase = succeeded ? PodPhase::Succeeded : PodPhase::Failed;
  pod.termination = {
      .succeeded = succeeded, .summary = "exit code 3", .message = message, .seenAt = after(kNoon, time)};
}

constexpr const char* kDeleteFirstPod = "delete dns-1767614400";

}  // namespace kh::testing
