#pragma once

#include <string>
#include <vector>

#include "kube/blocking_client.h"
#include "operator/caches.h"

namespace kh::cli {

/// Reads the cluster as a replica does, but with the user's credentials, and goes on following it during any wait.
class ClusterReader : public Immovable {
 public:
  /// An empty namespace is all of them. It throws Failure if neither khchecks nor HealthChecks can be read.
  ClusterReader(BlockingSteps& steps, kube::BlockingClient& client, const std::string& ns);

  /// Why some kind's checks or results are hidden from this user.
  [[nodiscard]] std::vector<std::string> blindSpots() const;

  config::Settings settings;
  Caches caches;
};

}  // namespace kh::cli
