#include "operator/commands/visit.h"

namespace kh::commands {
namespace {

constexpr Duration kLongestReading = 2min;
constexpr Duration kLongestOutage = 3s;

}  // namespace

Visit::Visit(Sequence& steps, kube::Session& session, const std::string& ns)
    : settings{.targetNamespace = ns, .singleReading = true}, cluster(steps.loop(), session.client(), settings) {
  steps.limit(kLongestReading);
  steps.poll(10ms, [this] {
    const std::string& outage = cluster.api.health().outage();
    if (!outage.empty() && cluster.api.health().sinceContact() > kLongestOutage)
      throw Failure("cannot use the API server: " + outage);
    return cluster.settled() ? "" : "reading the cluster";
  });
  if (cluster.checks.ready() && !cluster.states.ready()) throw Failure(cluster.states.cache().problem());
  if (!cluster.checks.ready() && !cluster.healthChecks.ready()) {
    const bool absent = cluster.checks.cache().access() == kube::Reflector::Access::NoSuchResource;
    throw Failure(absent ? "this cluster has no khchecks: is Kuberhealthy installed?"
                         : cluster.checks.cache().problem());
  }
}

std::vector<std::string> Visit::blindSpots() const {
  std::vector<std::string> problems;
  for (const run::Family& family : cluster.families()) {
    const kube::Reflector& reading = family.source.reflector();
    if (!reading.filled() && reading.access() == kube::Reflector::Access::Forbidden)
      problems.push_back(reading.problem());
  }
  return problems;
}

}  // namespace kh::commands
