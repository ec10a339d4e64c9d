#include "khcheck/staleness.h"
#include "status/standstill.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

/// It passed at noon, runs every minute and may take five: so it is stale from 12:08.
struct Quiet {
  Check check = makeCheck();
  State state = reported(claimed(check), kNoon);

  [[nodiscard]] std::optional<WallTime> staleAt(std::size_t dueTimes = 3) const {
    return khcheck::stalenessOf(check, &state, dueTimes, kNoon + 1h).staleAt;
  }
  void edit(Duration time, const std::string& spec, const std::string& annotations = "{}") {
    check = makeOfKind(Kind::KhCheck, spec, annotations, &check, after(kNoon, time));
  }
  /// A master stores the edit, and the replica then restarts.
  void storeAndRestart(Duration time) {
    State next = claimed(check, &state, '2', after(kNoon, time));
    next.timing = check.annotations.timing;
    next.changedAt = check.seenAt;
    state = khcheck::keepingStaleness(next, check, &state, 3, after(kNoon, time));
    check.formerTimings.clear();
    check.firstSeenAt = check.seenAt = after(kNoon, time + 1s);
  }
};

}  // namespace

TEST_CASE_METHOD(Quiet, "a check is stale after it has missed its due times, and then its timeout") {
  CHECK(staleAt() == kNoon + 8min);
  CHECK(khcheck::stalenessOf(check, nullptr, 1, kNoon).staleAt == check.meta.created + 6min);
  CHECK_FALSE(staleAt(0));
  CHECK_FALSE(khcheck::stalenessOf(makeJob(), &state, 3, kNoon).staleAt);
  check = makeCheck(annotation("schedule", "0 1 * * *"));
  CHECK(staleAt() == kNoon + 61h + 5min);
  check.meta.deleting = true;
  CHECK_FALSE(staleAt());
}

TEST_CASE_METHOD(Quiet, "edits of the pod do not put staleness off") {
  const bool stored = GENERATE(false, true);
  for (int minute = 1; minute < 20; ++minute) {
    edit(1min * minute, makeSpec("1m", JsonObject().integer("priority", minute).str()));
    if (stored) storeAndRestart(1min * minute);
    CHECK(staleAt() <= kNoon + 8min);
  }
}

TEST_CASE_METHOD(Quiet, "a new interval gives one fresh start for each result") {
  const bool stored = GENERATE(false, true);
  for (const auto& [minute, interval] : {std::pair{2, "10s"}, {4, "11s"}, {6, "10s"}}) {
    edit(1min * minute, makeSpec(interval));
    if (stored) storeAndRestart(1min * minute);
  }
  CHECK(staleAt() == kNoon + 2min + 30s + 5min);
}

TEST_CASE_METHOD(Quiet, "only a result quiets a check that is stale") {
  const bool stored = GENERATE(false, true);
  SECTION("a longer interval") {
    edit(10min, makeSpec("24h"));
  }
  SECTION("a schedule") {
    edit(10min, makeSpec(), annotation("schedule", "0 1 * * *"));
  }
  SECTION("a suspension that ends") {
    edit(9min, makeSpec(), annotation("suspend", "true"));
    if (stored) storeAndRestart(9min);
    edit(10min, makeSpec());
  }
  if (stored) storeAndRestart(10min);
  CHECK(staleAt() == kNoon);
  state = reported(state, kNoon + 11min);
  CHECK(staleAt() >= kNoon + 19min);
}

TEST_CASE_METHOD(Quiet, "a schedule that was set while no replica ran quiets nothing") {
  check = makeOfKind(Kind::KhCheck, makeSpec(), annotation("schedule", "0 1 * * *"), nullptr, kNoon + 10min);
  CHECK(staleAt() == kNoon);
}

TEST_CASE_METHOD(Quiet, "edits do not excuse a write that was due") {
  edit(2min, makeSpec("24h"));
  edit(3min, makeSpec("24h"), annotation("schedule", "0 1 * * *"));
  edit(4min, makeSpec("24h"), annotation("suspend", "true"));
  CHECK(status::writeDueAt(check, &state, nullptr, kNoon + 5min) == kNoon + 1min);
}

TEST_CASE_METHOD(Quiet, "a resumed check starts afresh") {
  const bool stored = GENERATE(false, true);
  edit(1s, makeSpec(), annotation("suspend", "true"));
  if (stored) storeAndRestart(1s);
  CHECK_FALSE(staleAt());
  edit(30min, makeSpec());
  if (stored) storeAndRestart(30min);
  CHECK(staleAt() == kNoon + 38min);
}

TEST_CASE_METHOD(Quiet, "a stored time that cannot be right quiets nothing") {
  const WallTime future = kNoon + 24h;
  SECTION("of the result") {
    state.result.at = future;
  }
  SECTION("of a change") {
    state.changedAt = state.missedFrom = future;
  }
  SECTION("of a claim") {
    state = claimed(check, &state, '2', future);
  }
  CHECK(staleAt() <= kNoon + 8min);
  CHECK(status::writeDueAt(check, &state, nullptr, kNoon + 1h) <= kNoon + 1min);
}

TEST_CASE_METHOD(Quiet, "a first claim does not quiet a check that has never run") {
  state = khcheck::keepingStaleness(claimed(check), check, nullptr, 3, kNoon);
  state.meta.created = kNoon;
  CHECK(staleAt() == check.meta.created);
}
