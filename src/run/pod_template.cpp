#include "run/pod_template.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "run/pod.h"

namespace kh::run {
namespace {

using nlohmann::json;

constexpr std::size_t kLongestLabel = 63;

std::string findContainerProblem(JsonView container, const std::string& path) {
  if (!container.isObject()) return path + " must be a container, with a name and an image";
  const JsonView env = container["env"];
  if (env && !(env.isArray() && std::ranges::all_of(env.items(), &JsonView::isObject))) {
    return path + ".env must be a list of variables, each with a name";
  }
  return {};
}

std::string labelValue(const std::string& name) {
  if (name.size() <= kLongestLabel) return name;
  const std::string hash = shortHash(name);
  return name.substr(0, kLongestLabel - hash.size() - 1) + "-" + hash;
}

json runVariables(const Claim& claim, const std::string& reportingUrl) {
  const auto variable = [](std::string_view name, const std::string& value) {
    return json{{"name", name}, {"value", value}};
  };
  json ownNamespace{{"name", "KH_POD_NAMESPACE"}};
  ownNamespace["valueFrom"]["fieldRef"]["fieldPath"] = "metadata.namespace";
  return json::array({variable("KH_REPORTING_URL", reportingUrl), variable(mark::kUuidVariable, claim.uuid),
                      variable(mark::kDeadlineVariable, std::to_string(unixSeconds(claim.deadline))), ownNamespace});
}

void setVariables(json& container, const json& ours) {
  // Ours come first, so that the user's can refer to them as $(KH_RUN_UUID).
  json variables = ours;
  for (const json& theirs : container["env"]) {
    const auto sameName = [&](const json& own) { return theirs.contains("name") && own["name"] == theirs["name"]; };
    if (std::ranges::none_of(ours.get_ref<const json::array_t&>(), sameName)) variables.push_back(theirs);
  }
  container["env"] = std::move(variables);
}

json renderSpec(const Workload& workload, const json& variables) {
  json spec = json::parse(workload.podSpec);
  spec["restartPolicy"] = "Never";
  for (json& container : spec["containers"]) {
    // Many manifests have one here, where v2's CRD dropped it.
    container.erase("restartPolicy");
    setVariables(container, variables);
    if (workload.options.judgedByExitCode) container.emplace("terminationMessagePolicy", "FallbackToLogsOnError");
  }
  if (spec.contains("initContainers")) {
    for (json& container : spec["initContainers"]) setVariables(container, variables);
  }
  return spec;
}

void addHostAliases(json& spec, const Workload& workload, const ReportingTarget& reporting) {
  // A pod that names the host has an alias of its own, or may be testing that very name.
  if (reporting.addresses.empty() || workload.podSpec.find(reporting.host) != std::string::npos) return;
  json& aliases = spec["hostAliases"];
  // Anything else is for the API server to refuse.
  if (!aliases.is_null() && !aliases.is_array()) return;
  for (const std::string& address : reporting.addresses) {
    aliases.push_back({{"ip", address}, {"hostnames", json::array({reporting.host})}});
  }
}

json renderMetadata(const Workload& workload, const Claim& claim) {
  json metadata{{"name", claim.pod},
                {"namespace", workload.meta.key.ns},
                {"labels", workload.podLabels},
                {"annotations", workload.podAnnotations}};
  const bool v3 = workload.kind == Kind::HealthCheck;
  const Marks& marks = v3 ? kV3Marks : kV2Marks;
  // With the operator's own label, a pod would join the Service and the election.
  if (!v3 || metadata["labels"].value("app", "") == "kuberhealthy") metadata["labels"]["app"] = mark::kApp;
  metadata["labels"][marks.nameLabel] = labelValue(workload.meta.key.name);
  metadata["labels"][marks.runLabel] = claim.uuid;
  metadata["annotations"][marks.nameAnnotation] = workload.meta.key.name;
  if (v3) {
    metadata["annotations"].update(
        {{"createdBy", "kuberhealthy"}, {"kh-run-uuid", claim.uuid}, {"createdTime", formatTime(claim.start)}});
  }
  // As its controller, so that `kubectl drain` evicts the pod without --force.
  metadata["ownerReferences"][0] = json::parse(workload.reference().boolean("controller", true).str());
  return metadata;
}

}  // namespace

std::string findPodSpecProblem(JsonView podSpec, const std::string& path) {
  if (!podSpec.isObject()) return path + " must be a pod's spec, with a list of containers";
  if (podSpec["containers"].items().empty()) return path + ".containers must be a list of at least one container";
  if (podSpec["initContainers"] && !podSpec["initContainers"].isArray()) return path + ".initContainers must be a list";
  for (const char* list : {"containers", "initContainers"}) {
    std::size_t index = 0;
    for (const JsonView container : podSpec[list].items()) {
      std::string problem = findContainerProblem(container, path + "." + list + "[" + std::to_string(index++) + "]");
      if (!problem.empty()) return problem;
    }
  }
  return {};
}

std::string renderPod(const Workload& workload, const Claim& claim, const ReportingTarget& reporting) {
  json pod{{"apiVersion", "v1"}, {"kind", "Pod"}};
  pod["metadata"] = renderMetadata(workload, claim);
  pod["spec"] = renderSpec(workload, runVariables(claim, reporting.url));
  addHostAliases(pod["spec"], workload, reporting);
  return pod.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace kh::run
