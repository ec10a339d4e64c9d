#include "cli/cluster_reader.h"

namespace kh::cli {
namespace {

constexpr Duration kLongestReading = 2min;
constexpr Duration kLongestOutage = 3s;

}  // namespace

ClusterReader::ClusterReader(BlockingSteps& steps, kube::BlockingClient& client, const std::string& ns)
    : settings{.targetNamespace = ns, .singleReading = true}, caches(steps.loop(), client.http(), settings) {
  steps.limit(kLongestReading);
  steps.poll(10ms, [this] {
    const std::string& outage = caches.api.health().outage();
    if (!outage.empty() && caches.api.health().sinceContact() > kLongestOutage)
      throw Failure("cannot use the API server: " + outage);
    return caches.syncedOrUnavailable() ? "" : "reading the cluster";
  });
  if (caches.checks.ready() && !caches.states.ready()) throw Failure(caches.states.cache().problem());
  if (!caches.checks.ready() && !caches.healthChecks.ready()) {
    const bool absent = caches.checks.cache().access() == kube::Reflector::Access::NoSuchResource;
    throw Failure(absent ? "this cluster has no khchecks: is Kuberhealthy installed?"
                         : caches.checks.cache().problem());
  }
}

std::vector<std::string> ClusterReader::blindSpots() const {
  std::vector<std::string> problems;
  for (const run::KindCaches& kind : caches.kinds()) {
    const kube::Reflector& reading = kind.source.reflector();
    if (!reading.hasSynced() && reading.access() == kube::Reflector::Access::Forbidden)
      problems.push_back(reading.problem());
  }
  return problems;
}

}  // namespace kh::cli
