#include "run/pods/manifest.h"
#include "run/pods/pod_status.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

namespace {

JsonDocument render(const Check& check) {
  return JsonDocument(
      renderPod(check, *claimed(check).claim, {"http://kh/externalCheckStatus", "kh.kh.svc", {"10.96.0.7"}}));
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

TEST_CASE("the checker pod is the user's podSpec with our marks and variables") {
  const JsonDocument document = render(makeOfKind(Kind::KhCheck, R"({"timeout":"90s",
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
    return render(makeOfKind(Kind::KhCheck, makeSpec("1m", podSpec))).root()["spec"]["hostAliases"].dump();
  };
  CHECK(aliasesWith(R"("hostAliases":[{"ip":"::1"}])") ==
        R"([{"ip":"::1"},{"hostnames":["kh.kh.svc"],"ip":"10.96.0.7"}])");
  CHECK(aliasesWith(R"("hostAliases":"wrong")") == R"("wrong")");
  CHECK(aliasesWith(R"("initContainers":[{"args":["nslookup","kh.kh.svc"]}])") == "null");
}

TEST_CASE("a long name is shortened in the label, and the pod still leads to its owner") {
  Check job = makeJob();
  Texts labels;
  for (const char* ending : {"1", "2"}) {
    job.meta.key.name = std::string(63, 'a') + ending;
    const JsonDocument document = render(job);
    labels.push_back(document.root()["metadata"]["labels"]["kuberhealthy-check-name"].text());
    CHECK(labels.back().size() <= 63);
    const Pod pod = readPod(document.root(), nullptr, kNoon).value();
    CHECK(pod.checkName == job.meta.key.name);
    CHECK(pod.ownerUid == job.meta.uid);
  }
  CHECK(labels[0] != labels[1]);
}
