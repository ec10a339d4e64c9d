#include "run/report.h"

#include "run/errors.h"
#include "run/judge.h"
#include "run/pod_template.h"
#include "run/record.h"
#include "support/builders.h"
#include "unit/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

Texts errorsOf(const std::string& body) {
  const Expected<Report> report = parseReport(body);
  return report ? report->errors : Texts{"refused: " + report.error()};
}

std::string failureWith(const Texts& errors) {
  return JsonObject().boolean("OK", false).texts("Errors", errors).str();
}

std::string nestedTo(std::size_t depth) {
  return R"({"OK":true,"x":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
}

/// A report of a run that began at noon, with a deadline five minutes later.
struct Hearing {
  Workload check = makeCheck();
  State state = claimed(check);
  std::optional<Pod> pod = runningPod(*state.claim);
  bool confirmed = true;
  bool senderLeft = false;

  std::string submit(Duration arrival, const Texts& errors = {}) {
    const Verdict result = judge({.report = {.saysOk = errors.empty(), .errors = errors},
                                  .workload = check.meta.key,
                                  .uuid = runId('1'),
                                  .arrived = after(kNoon, arrival),
                                  .senderLeft = senderLeft,
                                  .state = &state,
                                  .stateConfirmed = confirmed,
                                  .pod = pod ? &*pod : nullptr,
                                  .podConfirmed = confirmed,
                                  .self = "kh-1"});
    if (const auto* store = std::get_if<verdict::Store>(&result)) {
      state = store->state;
      return "stored";
    }
    if (const auto* refusal = std::get_if<verdict::Refuse>(&result)) return refusal->tooLate ? "too late" : "refused";
    if (std::holds_alternative<verdict::AlreadyStored>(result)) return "stored before";
    if (std::holds_alternative<verdict::ReadState>(result)) return "read state";
    return std::holds_alternative<verdict::ReadPod>(result) ? "read pod" : "await claim";
  }
};

/// A pod as v2 makes it, with an injected sidecar.
Pod podWith(const std::string& status, const Pod* held = nullptr, WallTime now = kNoon) {
  const JsonDocument object(R"({"metadata":{"namespace":"team","name":"dns-1","uid":"p","labels":{
      "app":"kuberhealthy-check","kuberhealthy-check-name":"dns","kuberhealthy-run-id":"run"}},
    "spec":{"nodeName":"node-a","containers":[{"name":"istio-proxy"},{"name":"main","env":[
      {"name":"KH_RUN_UUID","value":"run"},{"name":"KH_CHECK_RUN_DEADLINE","value":"1767614700"}]}]},
    "status":)" + status + "}");
  return readPod(object.root(), held, now).value();
}

JsonDocument render(const Workload& workload) {
  return JsonDocument(
      renderPod(workload, *claimed(workload).claim, {"http://kh/externalCheckStatus", "kh.kh.svc", {"10.96.0.7"}}));
}

Texts variablesOf(JsonView container) {
  Texts variables;
  for (const JsonView each : container["env"].items()) {
    variables.push_back(each["name"].text() + "=" + each["value"].text() +
                        each["valueFrom"]["fieldRef"]["fieldPath"].text());
  }
  return variables;
}

}  // namespace

TEST_CASE("reports are read as leniently as v2 reads them") {
  const std::map<std::string, Texts> cases = {
      {R"({"OK":true})", {}},
      {R"({"ok":true,"errors":null})", {}},
      {R"({"Ok":true,"Errors":[""," "]})", {}},
      {R"({"OK":true,"more":{"OK":false,"Errors":[1]},"list":["a",null]})", {}},
      {R"({"OK":true,"Errors":["but"]})", {"but"}},
      {R"({"ERRORS":["a","b\n\"c\""],"oK":false})", {"a", "b\n\"c\""}},
      {R"({"Errors":["a"]})", {"a"}},
      {"{\"Errors\":[\"a\xff\"]}", {"a\ufffd"}},
      {R"({"Errors":["\ud83d","\ud83d\ude00","\\ud83d"]})", {"\ufffd", "\U0001F600", "\\ud83d"}},
      {nestedTo(64), {}}};
  for (const auto& [body, errors] : cases) {
    INFO(body);
    CHECK(errorsOf(body) == errors);
  }
}

TEST_CASE("a report that can never be valid is refused with the reason") {
  const StringMap cases = {{"", "not JSON"},
                           {R"({"OK":true)", "not JSON"},
                           {"[]", "not a JSON object"},
                           {"null", "not a JSON object"},
                           {"{}", "Errors must say why"},
                           {R"({"OK":false,"Errors":[]})", "Errors must say why"},
                           {R"({"OK":false,"Errors":["a",""]})", "empty"},
                           {R"({"OK":"true"})", "true or false"},
                           {R"({"Errors":"a"})", "list of strings"},
                           {R"({"Errors":[["a"]]})", "list of strings"},
                           {nestedTo(65), "64"}};
  for (const auto& [body, reason] : cases) {
    INFO(body);
    CHECK_THAT(join(errorsOf(body), ""), mentions("refused: ") && mentions(reason));
  }
}

TEST_CASE("a long failure is cut, says so, and is never refused") {
  for (const Texts& atTheLimit : {Texts(100, "a"), Texts{std::string(4096, 'a')}}) {
    CHECK(errorsOf(failureWith(atTheLimit)) == atTheLimit);
  }
  const std::string wide = join(Texts(3000, "\u20ac"), "");
  for (const Texts& sent : {Texts(101, "a"), Texts{wide}, Texts{"a" + wide}, Texts(30, std::string(4000, 'a'))}) {
    const Texts stored = errorsOf(failureWith(sent));
    CHECK(stored.size() <= 100);
    CHECK(join(stored, "").size() <= 65536);
    CHECK(stored.front().front() == sent.front().front());
    CHECK_THAT(stored.back(), mentions("cut"));
    CHECK(stored.front().size() <= 4096);
    CHECK(validUtf8(stored.front()) == stored.front());
  }
}

TEST_CASE("an execution error can be cut back to its fixed text") {
  for (const Workload& workload : {makeCheck(), makeJob()}) {
    for (const std::string_view text : {cause::kNeverRan, cause::kImagePull, cause::kPodRefused, cause::kDeleted}) {
      const std::string fixed = executionError(workload, text, "");
      CHECK(isExecutionError(fixed));
      CHECK(std::string(withoutDetail(fixed)) == fixed);
      CHECK(std::string(withoutDetail(executionError(workload, text, "a: b"))) == fixed);
    }
  }
  CHECK_FALSE(isExecutionError("no such host"));
}

TEST_CASE_METHOD(Hearing, "the last report of a run wins, and the run counts once") {
  REQUIRE(submit(2500ms) == "stored");
  CHECK(state.result == Result{.runDuration = "2.5s", .node = "node-a", .author = "kh-1", .at = kNoon + 2500ms});
  CHECK(submit(2500ms) == "stored before");
  REQUIRE(submit(4s, {"broken"}) == "stored");
  senderLeft = true;
  CHECK(submit(3s) == "stored before");
  CHECK_FALSE(state.result.ok);
  CHECK(state.tally() ==
        Tally{.failures = 1, .failuresInARow = 1, .lastFailure = kNoon + 4s, .failingSince = kNoon + 4s});
}

TEST_CASE_METHOD(Hearing, "a report that was held replaces the verdict of the exit code") {
  state = reported(state, kNoon + 20s);
  state.claim->byExitCode = true;
  readRecord(JsonDocument(writeRecord(state).str()).root(), state);
  senderLeft = true;
  if (GENERATE(false, true)) pod.reset();
  CHECK(submit(23s, {"late"}) == "too late");
  REQUIRE(submit(10s, {"broken"}) == "stored");
  CHECK(submit(10s, {"broken"}) == "stored before");
  CHECK(state.tally().successes == 0);
  CHECK(state.tally().failures == 1);
}

TEST_CASE_METHOD(Hearing, "a report counts only if it was on its way while its run was open") {
  SECTION("the deadline passes") {
    CHECK(submit(302001ms) == "too late");
    CHECK(submit(302s) == "stored");
  }
  SECTION("the pod ends") {
    pod->ending = {.seenAt = kNoon + 10s};
    CHECK(submit(15s) == "too late");
    CHECK(submit(10s) == "stored");
  }
  SECTION("the error for not reporting was stored first") {
    state = withResult(state, {.ok = false, .author = "kh-0", .at = kNoon + 1min, .executionError = true});
    pod.reset();
    CHECK(submit(61s) == "too late");
    CHECK(submit(59s) == "stored");
    CHECK(state.tally().failures == 0);
    CHECK_FALSE(state.result.executionError);
  }
  SECTION("a new claim replaces it") {
    state = claimed(check, &state, '2');
    CHECK(submit(1s) == "refused");
  }
}

TEST_CASE_METHOD(Hearing, "a lagging cache is no reason to refuse a report") {
  SECTION("it shows the run before") {
    state = claimed(check, nullptr, '0');
  }
  SECTION("it shows an earlier deadline") {
    state.claim->deadline = kNoon - 1min;
  }
  confirmed = false;
  CHECK(submit(1s) == "read state");
  confirmed = true;
  CHECK(submit(1s) != "stored");
}

TEST_CASE_METHOD(Hearing, "a terminating pod's failure is not stored, but its success is") {
  confirmed = false;
  CHECK(submit(1s, {"got SIGTERM"}) == "read pod");
  confirmed = true;
  SECTION("deleted") {
    pod->meta.deleting = true;
  }
  SECTION("evicted") {
    pod->disrupted = true;
  }
  SECTION("gone") {
    pod.reset();
  }
  CHECK(submit(1s, {"got SIGTERM"}) == "refused");
  CHECK(submit(1s) == "stored");
}

TEST_CASE_METHOD(Hearing, "a run that v2 started can report to us") {
  state = leftByV2(kNoon - 1min);
  CHECK(submit(3s) == "await claim");
  state.uuid = runId('1');
  CHECK(submit(6min) == "too late");
  CHECK(submit(3s) == "stored");
  CHECK(state.result.runDuration == "3s");
}

TEST_CASE("a checker pod is known by its labels and variables") {
  const Pod pod = podWith(R"({"phase":"Running","podIP":"10.0.0.1","podIPs":[{"ip":"10.0.0.1"},{"ip":"fd00::1"}]})");
  CHECK(pod.workloadKey().str() == "team/dns");
  CHECK(pod.uuid == "run");
  CHECK(pod.deadline == kNoon + 5min);
  CHECK(pod.addresses == Texts{"10.0.0.1", "fd00::1"});
  CHECK(pod.live());
  CHECK(podWith(R"({"phase":"Succeeded","podIP":"10.0.0.1"})").addresses.empty());
  const JsonDocument foreign(R"({"metadata":{"labels":{"app":"other","kuberhealthy-check-name":"dns"}}})");
  CHECK_FALSE(readPod(foreign.root(), nullptr, kNoon));
}

TEST_CASE("a pod's end is judged on its own containers") {
  const auto exited = [](const std::string& name) {
    return R"({"phase":"Running","containerStatuses":[{"name":")" + name +
           R"(","state":{"terminated":{"exitCode":137,"reason":"OOMKilled","message":"too big\n"}}}]})";
  };
  CHECK_FALSE(podWith(exited("istio-proxy")).ending);
  const Pod pod = podWith(exited("main"));
  CHECK_FALSE(pod.ending.value().succeeded);
  CHECK_THAT(pod.ending->summary, mentions("137") && mentions("OOMKilled"));
  CHECK(pod.ending->message == "too big");
  CHECK(podWith(exited("main"), &pod, kNoon + 1min).ending.value().seenAt == kNoon);

  const Pod passed = podWith(R"({"phase":"Failed","containerStatuses":[
    {"name":"istio-proxy","state":{"terminated":{"exitCode":1}}},
    {"name":"main","state":{"terminated":{"exitCode":0}}}]})");
  CHECK(passed.ending.value().succeeded);
  const Pod init =
      podWith(R"({"phase":"Failed","initContainerStatuses":[{"name":"setup","state":{"terminated":{"exitCode":4}}}]})");
  CHECK_THAT(init.ending.value().summary, mentions("setup") && mentions("exit code 4"));
  const Pod evicted = podWith(R"({"phase":"Failed","reason":"Evicted","message":"low on disk"})");
  CHECK(evicted.disrupted);
  CHECK_FALSE(evicted.ending.value().succeeded);
}

TEST_CASE("a pod says why it has not started") {
  const std::string list = GENERATE("containerStatuses", "initContainerStatuses");
  for (const std::string reason : {"ErrImagePull", "ImagePullBackOff", "CreateContainerConfigError"}) {
    const std::string waiting = JsonObject().text("reason", reason).text("message", "not found").str();
    const Pod pod = podWith(JsonObject().raw(list, R"([{"name":"main","state":{"waiting":)" + waiting + "}}]").str());
    CHECK(pod.cannotPullImage == (reason != "CreateContainerConfigError"));
    CHECK_THAT(pod.obstacle, mentions("not found"));
  }
  CHECK(
      podWith(R"({"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable","message":"full"}]})")
          .obstacle == "Unschedulable: full");
}

TEST_CASE("the checker pod is the user's podSpec with our marks and variables") {
  const JsonDocument document = render(makeWorkload(Kind::Check, R"({"timeout":"90s",
    "extraLabels":{"app":"mine","team":"a"},"extraAnnotations":{"comcast.github.io/check-name":"x","note":"\"b\""},
    "podSpec":{"restartPolicy":"Always","future":{"n":1},
      "initContainers":[{"name":"sidecar","restartPolicy":"Always","env":null}],
      "containers":[{"name":"main","restartPolicy":"Never",
                     "env":[{"name":"KH_RUN_UUID","value":"mine"},{"name":"A","value":"b"}]}]}})"));
  const JsonView metadata = document.root()["metadata"];
  CHECK(kube::readKey(document.root()).str() == "team/dns-1767614400");
  CHECK(metadata["labels"].textMap() == StringMap{{"app", "kuberhealthy-check"},
                                                  {"kuberhealthy-check-name", "dns"},
                                                  {"kuberhealthy-run-id", runId('1')},
                                                  {"team", "a"}});
  CHECK(metadata["annotations"].textMap() == StringMap{{"comcast.github.io/check-name", "dns"}, {"note", "\"b\""}});
  CHECK(metadata["ownerReferences"].items().at(0)["kind"].text() == "KuberhealthyCheck");

  const JsonView spec = document.root()["spec"];
  const JsonView container = spec["containers"].items().at(0);
  const JsonView init = spec["initContainers"].items().at(0);
  CHECK(spec["restartPolicy"].text() == "Never");
  CHECK(spec["future"].dump() == R"({"n":1})");
  CHECK_FALSE(container["restartPolicy"]);
  CHECK(init["restartPolicy"].text() == "Always");
  Texts variables = {"KH_REPORTING_URL=http://kh/externalCheckStatus", "KH_RUN_UUID=" + runId('1'),
                     "KH_CHECK_RUN_DEADLINE=1767614490", "KH_POD_NAMESPACE=metadata.namespace"};
  CHECK(variablesOf(init) == variables);
  variables.emplace_back("A=b");
  CHECK(variablesOf(container) == variables);
}

TEST_CASE("the Service's address is added to the user's aliases, unless the pod names that host itself") {
  const auto aliasesWith = [](const std::string& more) {
    const std::string podSpec = R"({"containers":[{"name":"main"}],)" + more + "}";
    return render(makeWorkload(Kind::Check, makeSpec("1m", podSpec))).root()["spec"]["hostAliases"].dump();
  };
  CHECK(aliasesWith(R"("hostAliases":[{"ip":"::1"}])") ==
        R"([{"ip":"::1"},{"hostnames":["kh.kh.svc"],"ip":"10.96.0.7"}])");
  CHECK(aliasesWith(R"("hostAliases":"wrong")") == R"("wrong")");
  CHECK(aliasesWith(R"("initContainers":[{"args":["nslookup","kh.kh.svc"]}])") == "null");
}

TEST_CASE("a pod that the cluster ended is disrupted, and one that ended itself is not") {
  CHECK(podWith(R"({"phase":"Failed","reason":"NodeAffinity"})").disrupted);
  CHECK(podWith(R"({"containerStatuses":[{"state":{"terminated":{"reason":"ContainerStatusUnknown"}}}]})").disrupted);
  CHECK_FALSE(podWith(R"({"phase":"Failed","reason":"DeadlineExceeded"})").disrupted);
  CHECK_FALSE(
      podWith(R"({"phase":"Failed","containerStatuses":[{"state":{"terminated":{"reason":"OOMKilled"}}}]})").disrupted);
}

TEST_CASE("a long name is shortened in the label, and the pod still leads to its owner") {
  Workload job = makeJob();
  Texts labels;
  for (const char* ending : {"1", "2"}) {
    job.meta.key.name = std::string(63, 'a') + ending;
    const JsonDocument document = render(job);
    labels.push_back(document.root()["metadata"]["labels"]["kuberhealthy-check-name"].text());
    CHECK(labels.back().size() <= 63);
    const Pod pod = readPod(document.root(), nullptr, kNoon).value();
    CHECK(pod.workload == job.meta.key.name);
    CHECK(pod.ownerUid == job.meta.uid);
  }
  CHECK(labels[0] != labels[1]);
}

TEST_CASE("an unusable podSpec is explained by its field") {
  const StringMap cases = {{"null", "spec.podSpec "},
                           {R"({"containers":[]})", "spec.podSpec.containers "},
                           {R"({"containers":{"name":"a"}})", "spec.podSpec.containers "},
                           {R"({"containers":[{},"a"]})", "spec.podSpec.containers[1] "},
                           {R"({"containers":[{"env":{"A":"b"}}]})", "spec.podSpec.containers[0].env "},
                           {R"({"containers":[{}],"initContainers":3})", "spec.podSpec.initContainers "}};
  for (const auto& [podSpec, field] : cases) {
    CHECK_THAT(makeWorkload(Kind::Check, makeSpec("1m", podSpec)).podSpecProblem, mentions(field));
  }
}

TEST_CASE("an unusable duration gives the default, and one warning") {
  LogLines log;
  const std::string value = GENERATE("3d", "0s", "-1m", "10");
  const std::string spec = JsonObject().text("runInterval", value).text("timeout", value).str();
  const Workload check = makeWorkload(Kind::Check, spec);
  CHECK(check.interval == 10min);
  CHECK(check.timeout == 5min);
  makeWorkload(Kind::Check, spec, "{}", &check);
  REQUIRE(log.lines.size() == 2);
  CHECK_THAT(join(log.lines, "\n"), mentions("team/dns") && mentions("runInterval") && mentions(quote(value)));
}

TEST_CASE("annotations set options, and a bad one is named and has no effect") {
  LogLines log;
  CHECK(makeCheck(annotation("failure-threshold", "3")).options.failureThreshold == 3);
  CHECK_FALSE(makeCheck(annotation("suspend", "false")).options.suspended);
  CHECK(makeWorkload(Kind::Job, makeSpec(), annotation("keep", "true")).options.keep);
  const StringMap bad = {
      {"schedule", "nightly"}, {"suspend", "maybe"}, {"failure-threshold", "0"}, {"result-from", "x"}};
  for (const auto& [name, value] : bad) {
    const Options options = makeCheck(annotation(name, value)).options;
    CHECK_THAT(join(options.problems, ""), mentions("kuberhealthy.io/" + name) && mentions(quote(value)));
    CHECK_FALSE((options.schedule || options.suspended || options.judgedByExitCode));
    CHECK(options.failureThreshold == 1);
  }
}
