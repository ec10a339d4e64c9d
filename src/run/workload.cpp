#include "run/workload.h"

#include "base/log.h"
#include "run/options.h"
#include "run/pod_template.h"

namespace kh::run {
namespace {

constexpr Duration kDefaultTimeout = 5min;
constexpr Duration kDefaultHealthCheckTimeout = 30s;
constexpr std::size_t kMostFormerTimings = 16;

std::string hashOf(JsonView spec) {
  std::string fields;
  for (const char* field : {"runInterval", "timeout", "podSpec", "extraLabels", "extraAnnotations"}) {
    fields += spec[field].dump() + "\n";
  }
  return shortHash(fields);
}

Duration readDuration(JsonView spec, const std::string& field, Duration fallback, std::vector<std::string>& warnings) {
  const std::optional<Duration> duration = parseDuration(trim(spec[field].text()));
  if (duration && *duration > Duration::zero()) return *duration;
  if (spec[field]) {
    warnings.push_back("spec." + field + " is " +
                       quote(spec[field].isText() ? spec[field].text() : spec[field].dump()) +
                       ", not a positive duration such as 90s or 1h30m; using " + formatDuration(fallback));
  }
  return fallback;
}

void noteHistory(Workload& workload, const Workload* held, WallTime now) {
  workload.firstSeenAt = workload.seenAt = now;
  if (held == nullptr) return;
  workload.firstSeenAt = held->firstSeenAt;
  std::vector<FormerTiming>& former = workload.formerTimings = held->formerTimings;
  if (std::tie(held->interval, held->timeout, held->options.timing) !=
      std::tie(workload.interval, workload.timeout, workload.options.timing)) {
    if (former.size() == kMostFormerTimings) former.erase(former.begin());
    former.push_back({.interval = held->interval, .timeout = held->timeout, .options = held->options, .until = now});
  }
  const bool edited = held->specHash != workload.specHash;
  workload.editedAt = edited ? now : held->editedAt;
  if (!edited && held->options.timing == workload.options.timing) workload.seenAt = held->seenAt;
}

}  // namespace

JsonObject Workload::reference() const {
  return JsonObject()
      .text("apiVersion", namesOf(kind).apiVersion)
      .text("kind", namesOf(kind).kind)
      .text("name", meta.key.name)
      .text("uid", meta.uid);
}

std::string Workload::label() const {
  if (kind == Kind::HealthCheck) return "healthcheck " + meta.key.str();
  return (kind == Kind::Job ? "job " : "check ") + meta.key.str();
}

std::pair<JsonView, std::string> locatePodSpec(JsonView spec, Kind kind) {
  if (kind == Kind::HealthCheck) return {spec["podSpec"]["spec"], "spec.podSpec.spec"};
  return {spec["podSpec"], "spec.podSpec"};
}

std::string findSpecProblem(JsonView spec, Kind kind) {
  const auto [podSpec, path] = locatePodSpec(spec, kind);
  // v3's CRD drops misplaced fields, so their absence is all that can be seen.
  if (kind == Kind::HealthCheck && !podSpec["containers"]) {
    return "spec.podSpec.spec.containers is missing: in a HealthCheck, containers and the pod's other fields belong "
           "under spec.podSpec.spec, not directly under spec.podSpec as in a KuberhealthyCheck";
  }
  return findPodSpecProblem(podSpec, path);
}

Workload readWorkload(JsonView object, Kind kind, const Workload* held, const config::Settings& settings,
                      WallTime now) {
  const JsonView spec = object["spec"];
  Workload workload{.meta = kube::readMeta(object),
                    .kind = kind,
                    .podSpec = locatePodSpec(spec, kind).first.dump(),
                    .podSpecProblem = findSpecProblem(spec, kind),
                    .podLabels = spec["extraLabels"].textMap(),
                    .podAnnotations = spec["extraAnnotations"].textMap(),
                    .labels = object["metadata"]["labels"].textMap(),
                    .options = readOptions(object["metadata"]["annotations"], kind),
                    .specHash = hashOf(spec)};
  if (kind == Kind::HealthCheck) {
    workload.singleRun = spec["singleRunOnly"].isTrue();
    // There is no second run to reach a threshold with.
    if (workload.singleRun) workload.options.failureThreshold = 1;
    workload.podLabels.merge(spec["podSpec"]["metadata"]["labels"].textMap());
    workload.podAnnotations.merge(spec["podSpec"]["metadata"]["annotations"].textMap());
  }
  std::vector<std::string> warnings;
  const Duration usualTimeout = kind == Kind::HealthCheck ? kDefaultHealthCheckTimeout : kDefaultTimeout;
  workload.timeout = readDuration(spec, "timeout", settings.defaultTimeout.value_or(usualTimeout), warnings);
  if (!workload.runsOnce())
    workload.interval = readDuration(spec, "runInterval", settings.defaultRunInterval, warnings);

  if (held != nullptr && held->meta.uid != workload.meta.uid) held = nullptr;
  noteHistory(workload, held, now);
  if (settings.singleReading) workload.firstSeenAt = workload.meta.created;
  if (held != nullptr && held->specHash == workload.specHash) warnings.clear();
  if (held == nullptr || held->options.problems != workload.options.problems) {
    warnings.insert(warnings.end(), workload.options.problems.begin(), workload.options.problems.end());
  }
  for (const std::string& warning : warnings) log::always(log::Level::Warning, workload.label() + ": " + warning);
  return workload;
}

}  // namespace kh::run
