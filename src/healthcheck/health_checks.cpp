#include "healthcheck/health_checks.h"

#include "healthcheck/status.h"
#include "khcheck/spec.h"

namespace kh::healthcheck {
namespace {

HealthCheck readHealthCheck(JsonView object, const HealthCheck* held, const config::Settings& settings, WallTime now) {
  const JsonView metadata = object["metadata"];
  const kube::Meta meta = kube::readMeta(object);
  if (held != nullptr && held->meta.uid != meta.uid) held = nullptr;
  const std::int64_t generation = metadata["generation"].integer();
  const std::size_t marking = std::hash<std::string>()(metadata["labels"].dump() + metadata["annotations"].dump());
  // Each run changes the status twice, and the spec is the costly part to read.
  const bool sameSpec = held != nullptr && generation != 0 && held->generation == generation &&
                        held->marking == marking && held->meta.version < meta.version;
  HealthCheck check{sameSpec ? static_cast<const run::Check&>(*held) : readSpec(object, held, settings, now),
                    readStatus(object), object["status"]["record"].isText(), marking};
  check.meta = meta;
  if (meta.deleting) check.finalizers = metadata["finalizers"].texts();
  // Under v3's CRD, whoever writes additionalMetadata erases the record. That must not start a run.
  if (check.state && check.state->runNow.empty() && held != nullptr && held->state)
    check.state->runNow = held->state->runNow;
  return check;
}

}  // namespace

run::Check readSpec(JsonView object, const run::Check* held, const config::Settings& settings, WallTime now) {
  const JsonView pod = object["spec"]["podSpec"];
  run::Check check = khcheck::readSpec(object, held, settings, now,
                                       {.kind = run::Kind::HealthCheck, .defaultTimeout = 30s, .podSpec = pod["spec"]});
  // v3's CRD drops misplaced fields, so their absence is all that can be seen.
  if (!pod["spec"]["containers"]) {
    check.podSpecProblem =
        "spec.podSpec.spec.containers is missing: in a HealthCheck, containers and the pod's other fields belong "
        "under spec.podSpec.spec, not directly under spec.podSpec as in a KuberhealthyCheck";
  }
  check.singleRun = object["spec"]["singleRunOnly"].isTrue();
  // There is no second run to reach a threshold with.
  if (check.singleRun) check.annotations.failureThreshold = 1;
  check.podLabels.merge(pod["metadata"]["labels"].textMap());
  check.podAnnotations.merge(pod["metadata"]["annotations"].textMap());
  return check;
}

HealthChecks::HealthChecks(kube::Api& api, const config::Settings& settings)
    : CachedSourceOf(
          api, {.resource = kResource, .ns = settings.targetNamespace},
          [&api, &settings](JsonView object, const HealthCheck* held) {
            return readHealthCheck(object, held, settings, api.loop().wall());
          },
          settings.expectHealthChecks ? kube::Need::Expected : kube::Need::Optional) {}

std::string reportingUrl(std::string url) {
  constexpr std::string_view kRoute = "/externalCheckStatus";
  if (const std::size_t route = url.rfind(kRoute); route != std::string::npos)
    url.replace(route, kRoute.size(), "/check");
  return url;
}

}  // namespace kh::healthcheck
