#include "khstate/codec.h"
#include "khstate/snapshot.h"
#include "masterCalculation/replicas.h"
#include "run/record.h"
#include "support/builders.h"
#include "support/virtual_loop.h"
#include "unit/catch.h"
#include "web/status_page.h"
#include "web/target.h"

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

struct Page {
  LogLines log;
  VirtualLoop loop;
  ScriptedHttp http;
  kube::Api api{loop, http};
  Pods pods{api, ""};
  Workload check = makeCheck();
  State state = claimed(check);

  khstate::Snapshot snapshot{.ready = true, .master = "kh-0"};

  Page() { check.meta.created = kNoon; }

  khstate::Row rowAt(Duration time) const {
    return khstate::rowOf(shared(check), shared(state), pods, 3, after(kNoon, time));
  }
  std::string uuidAt(Duration time) const {
    return std::string(khstate::harmlessUuid(state, pods, after(kNoon, time)));
  }
  void show(const Workload& workload) {
    snapshot.rows.push_back(khstate::rowOf(shared(workload), shared(state), pods, 0, kNoon + 1h));
    khstate::Row& row = snapshot.rows.back();
    row.uuid = khstate::harmlessUuid(*row.state, pods, kNoon + 1h);
  }
};

master::Replica replica(const std::string& name, const std::string& condition = "ready") {
  return {.meta = {.key = {.name = name}, .deleting = condition == "terminating"},
          .running = condition != "pending",
          .unready = condition == "unready"};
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
      Tally{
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
    state = withResult(state, {.ok = false, .errors = {"a"}, .author = "kh-0", .at = kNoon, .executionError = true});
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
  CHECK(state.earlier == Tally{});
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

TEST_CASE_METHOD(Page, "a check is hidden until it has a result or something to say") {
  CHECK_FALSE(rowAt(1s).visible);
  CHECK_FALSE(khstate::rowOf(shared(check), nullptr, pods, 3, kNoon).visible);
  CHECK(rowAt(9min).visible);
  check.options = makeCheck(annotation("schedule", "nightly")).options;
  CHECK(rowAt(1s).visible);
  CHECK_THAT(std::string(rowAt(1s).errors().at(0)), mentions("kuberhealthy.io/schedule"));
}

TEST_CASE_METHOD(Page, "the result of an earlier check or job of the same name is not shown") {
  state = reported(state, kNoon + 5s);
  REQUIRE(rowAt(6s).visible);
  SECTION("the claim is another's") {
    check.meta.uid = "owner-2";
  }
  SECTION("the record names another owner") {
    state.claim.reset();
    state.owner = "owner-0";
    readRecord(JsonDocument(writeRecord(state).str()).root(), state);
  }
  SECTION("v2 stored it before the job was made") {
    check.kind = Kind::Job;
    state = leftByV2(kNoon - 1s);
  }
  SECTION("a replica that inherits results has claimed the job's only run") {
    check.kind = Kind::Job;
    state.claim->outcome = Outcome::Pending;
  }
  CHECK_FALSE(rowAt(6s).visible);
}

TEST_CASE("the OK that v2 stores before a first run is no result") {
  CHECK_FALSE(read(R"({"spec":{"OK":true,"AuthoritativePod":"v2-0","RunDuration":"0s"}})").result.exists());
}

TEST_CASE_METHOD(Page, "a stale check is shown as failed, and says since when") {
  state = reported(state, kNoon + 5s);
  CHECK(rowAt(8min).ok);
  const khstate::Row row = rowAt(8min + 6s);
  CHECK(row.stale);
  CHECK_FALSE(row.ok);
  CHECK_THAT(std::string(row.errors().at(0)), mentions("2026-01-05T12:00:05Z"));
}

TEST_CASE_METHOD(Page, "a failure is shown only after the threshold's number in a row") {
  check.options.failureThreshold = 3;
  std::string shown;
  for (const char outcome : std::string("--+----+-")) {
    state = reported(claimed(check, &state), kNoon, outcome == '+' ? Texts{} : Texts{"broken"});
    CHECK(rowAt(1s).errors().empty() == rowAt(1s).ok);
    const char verdict = rowAt(1s).ok ? '+' : '-';
    shown += rowAt(1s).visible ? verdict : '?';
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

TEST_CASE_METHOD(Page, "the status page has v2's keys, order and indentation") {
  state = reported(state, kNoon + 2500ms, {"no \"such\"\nhost"});
  snapshot.metadata["cluster"] = "east";
  show(check);
  CHECK(std::string(trim(web::drawStatusPage(snapshot).held())) == R"({
  "OK": false,
  "Errors": [
    "no \"such\"\nhost"
  ],
  "CheckDetails": {
    "team/dns": {
      "OK": false,
      "Errors": [
        "no \"such\"\nhost"
      ],
      "RunDuration": "2s",
      "Namespace": "team",
      "Node": "node-a",
      "LastRun": "2026-01-05T12:00:02Z",
      "AuthoritativePod": "kh-0",
      "uuid": "11111111-0000-4000-8000-000000000000"
    }
  },
  "JobDetails": {},
  "CurrentMaster": "kh-0",
  "Metadata": {
    "cluster": "east"
  }
})");
}

TEST_CASE_METHOD(Page, "the page is OK once the caches are filled, unless an error says anything") {
  const Workload job = makeJob();
  show(check);

  state = reported(state, kNoon, {" "});
  show(job);
  const JsonDocument page(web::drawStatusPage(snapshot).held());
  CHECK(page.root()["OK"].isTrue());
  CHECK(page.root()["Errors"].dump() == "[]");
  CHECK(page.root()["CheckDetails"].dump() == "{}");
  CHECK(page.root()["JobDetails"]["team/dns"]);
  CHECK(page.root()["Metadata"].dump() == "{}");
  SECTION("not filled") {
    snapshot.ready = false;
  }
  SECTION("no master") {
    snapshot.problems = {"no master"};
  }
  CHECK_FALSE(snapshot.ok());
}

TEST_CASE_METHOD(Page, "details are sorted by their whole key, as v2 sorts them") {
  state = reported(state, kNoon);
  Workload other = check;
  other.meta.key.ns = "team-a";
  show(check);
  show(other);
  std::ranges::sort(snapshot.rows, {}, [](const khstate::Row& row) { return row.workload->meta.key; });
  const std::string page = web::drawStatusPage(snapshot).held();
  CHECK(page.find("team-a/dns") < page.find("team/dns"));
}

TEST_CASE("a request's target is cut into path and query") {
  const StringMap paths = {{"", "/"},
                           {"/?a=/b", "/"},
                           {"/externalCheckStatus/", "/externalCheckStatus"},
                           {"//externalCheckStatus", "/externalCheckStatus"},
                           {"http://kh:80/api/run?a", "/api/run"},
                           {"http://kh", "/"}};
  for (const auto& [target, path] : paths) CHECK(web::parseTarget(target).path == path);
  const web::Target target = web::parseTarget("/?namespace=a%2Cb&namespace=c&&flag&odd=%zz=");
  CHECK(target.query == StringMap{{"namespace", "a,b"}, {"flag", ""}, {"odd", "%zz="}});
  CHECK(target.parameter("missing").empty());
}

TEST_CASE("the master is the first Running pod, bytewise, that is ready and not terminating") {
  using master::rank;
  CHECK(rank({replica("kh-9"), replica("kh-a"), replica("kh-10")}).eligible == Texts{"kh-10", "kh-9", "kh-a"});
  const master::Ranking ranking =
      rank({replica("a", "pending"), replica("b", "terminating"), replica("c", "unready"), replica("d")});
  CHECK(ranking.first() == "d");
  CHECK(ranking.passedOver == Texts{"b, which is terminating", "c, which is not ready"});
  CHECK(rank({replica("a", "terminating"), replica("c", "unready"), replica("b", "unready")}).first() == "b");
  CHECK(rank({replica("a", "terminating"), replica("b", "pending")}).first().empty());
  CHECK(master::sameName("KH-0", "kh-0"));
  CHECK_FALSE(master::sameName("kh-0", "kh-00"));
}
