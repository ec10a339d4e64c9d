#include "khstate/codec.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

// Clusters hold records like this one, so every later version must read it. Never edit it.
constexpr const char* kRecordOfVersion1 = R"({"version":1,"resultAt":1767614345250,"successes":7,"failures":3,
  "failuresInARow":2,"lastSuccess":1767610800000,"lastFailure":1767614280000,"runNow":"r","timing":"t",
  "changedAt":1767607200000,"executionError":true,"claim":{"uuid":"11111111-0000-4000-8000-000000000000",
  "pod":"dns-1767614400","owner":"owner-1","spec":"s","due":1767614399000,"start":1767614400000,
  "deadline":1767614700000,"outcome":"pending","replacements":1,"reruns":2,"previous":"p"}})";

State read(const std::string& object) {
  return khstate::readState(JsonDocument(object).root());
}

/// A failure, in the fields that v2 writes.
State readStored(const std::string& record, const std::string& lastRun = "2026-01-05T11:59:05Z", char run = '1') {
  JsonObject spec;
  spec.boolean("OK", false).texts("Errors", {"broken"}).text("RunDuration", "1.000000001s").text("Node", "node-a");
  spec.text("AuthoritativePod", "v2-0").text("uuid", runId(run)).text("LastRun", lastRun);
  const JsonObject metadata = JsonObject().raw("annotations", record.empty() ? "null" : annotation("record", record));
  return read(JsonObject().object("metadata", metadata).object("spec", spec).str());
}

}  // namespace

TEST_CASE("a stored record of format version 1 opens") {
  const State state = readStored(kRecordOfVersion1);
  CHECK(state.claim == Claim{.uuid = runId('1'),
                             .pod = "dns-1767614400",
                             .ownerUid = "owner-1",
                             .specHash = "s",
                             .due = kNoon - 1s,
                             .start = kNoon,
                             .deadline = kNoon + 5min,
                             .replacements = 1,
                             .reruns = 2,
                             .previousUuid = "p"});
  CHECK(
      state.earlier ==
      RunCounts{
          .successes = 7, .failures = 3, .failuresInARow = 2, .lastSuccess = kNoon - 1h, .lastFailure = kNoon - 2min});
  CHECK(state.result.at == kNoon - 54750ms);
  CHECK(state.result.executionError);
  CHECK(state.runNow == "r");
  CHECK(state.timing == "t");
  CHECK(state.changedAt == kNoon - 2h);
}

TEST_CASE("a state reads back as it was written") {
  State state = readStored(kRecordOfVersion1);
  SECTION("an open run") {}
  SECTION("a pass") {
    state = reported(state, kNoon + 1250ms);
  }
  SECTION("a report that looks like an execution error") {
    state = reported(state, kNoon + 1s, {"Check execution error: \"a\"\n\\", "\u20ac"});
  }
  SECTION("an execution error") {
    state = withResult(
        state,
        {.ok = false, .errors = {"a"}, .author = "kh-0", .at = kNoon, .executionError = true, .pod = state.claim->pod});
  }
  SECTION("a claim in the same second as the last result") {
    state = reported(state, kNoon + 100ms);
    state = claimed(makeCheck(), &state, '2', kNoon + 200ms);
  }
  const State back = read(khstate::writeState(state));
  CHECK(back.result == state.result);
  CHECK(back.claim == state.claim);
  CHECK(back.earlier == state.earlier);
  CHECK(std::tie(back.uuid, back.runNow, back.timing, back.changedAt) ==
        std::tie(state.uuid, state.runNow, state.timing, state.changedAt));
}

TEST_CASE("a khstate is written as v2's CRD demands, under a precondition") {
  State state = claimed(makeCheck());
  state.meta.version = 41;
  const JsonDocument patch(khstate::writeState(state));
  CHECK(patch.root()["metadata"]["resourceVersion"].text() == "41");
  CHECK(patch.root()["spec"].dump() ==
        R"({"AuthoritativePod":"","Errors":[],"LastRun":null,"Namespace":"team","Node":"","OK":true,)"
        R"("RunDuration":"","uuid":"11111111-0000-4000-8000-000000000000"})");
  state.meta.version = 0;
  const JsonDocument created(khstate::writeState(state));
  CHECK(created.root()["kind"].text() == "KuberhealthyState");
  CHECK(kube::readKey(created.root()).str() == "team/dns");
  CHECK_FALSE(created.root()["metadata"]["resourceVersion"]);
}

TEST_CASE("a khstate with no record, or a damaged one, keeps its result") {
  const State state = readStored(GENERATE("", "{broken", "[]", R"({"successes":-4,"resultAt":1e300,"claim":7})",
                                          R"({"claim":{"uuid":"11111111-0000-4000-8000-000000000000"}})"));
  CHECK(state.result == Result{.ok = false,
                               .errors = {"broken"},
                               .runDuration = "1.000000001s",
                               .node = "node-a",
                               .author = "v2-0",
                               .at = kNoon - 55s});
  CHECK(state.uuid == runId('1'));
  CHECK(state.earlier == RunCounts{});
  CHECK_FALSE(state.claim);
}

TEST_CASE("what v2 writes beside us is understood") {
  CHECK_FALSE(readStored(kRecordOfVersion1, "2026-01-05T11:59:05Z", '2').claim);
  const State taken = readStored(kRecordOfVersion1, "2026-01-05T12:00:04Z");
  CHECK(taken.claim.value().outcome == Outcome::Reported);
  CHECK_FALSE(taken.result.executionError);
  const State fresh = read(R"({"spec":{"OK":true,"Errors":null,"AuthoritativePod":"","LastRun":null}})");
  CHECK_FALSE(fresh.result.exists());
  CHECK_FALSE(fresh.result.at);
  CHECK(read(R"({"spec":{"Errors":["Check execution error: a/b: c"]}})").result.executionError);
}

TEST_CASE("the OK that v2 stores before a first run is no result") {
  CHECK_FALSE(read(R"({"spec":{"OK":true,"AuthoritativePod":"v2-0","RunDuration":"0s"}})").result.exists());
}
