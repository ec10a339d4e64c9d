#pragma once

#include <string>
#include <vector>

#include "kube/session.h"
#include "operator/cluster.h"

namespace kh::commands {

/// Reads the cluster as a replica does, but with the user's credentials, and goes on following it during any wait.
class Visit : public Pinned {
 public:
  /// An empty namespace is all of them. It throws Failure if neither khchecks nor HealthChecks can be read.
  Visit(Sequence& steps, kube::Session& session, const std::string& ns);

  /// Why some kind's checks or results are hidden from this user.
  [[nodiscard]] std::vector<std::string> blindSpots() const;

  config::Settings settings;
  control::Cluster cluster;
};

}  // namespace kh::commands
