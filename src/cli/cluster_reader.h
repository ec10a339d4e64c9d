#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "kube/blocking_client.h"
#include "operator/caches.h"

namespace kh::cli {

/// The user may not read checks, or their results, in the namespaces that were asked for.
struct ReadingForbidden : Failure {
  using Failure::Failure;
};

/// Reads the cluster as a replica does, but with the user's credentials, and goes on following it during any wait.
class ClusterReader : public Immovable {
 public:
  /// An empty namespace is all of them. It throws Failure if neither khchecks nor HealthChecks can be read.
  ClusterReader(BlockingSteps& steps, kube::BlockingClient& client, const std::string& ns);

  /// Why some kind's checks or results are hidden from this user.
  [[nodiscard]] std::vector<std::string> blindSpots() const;

  /// Throws Failure unless there is exactly one check or job of that name, and of that kind if one is given.
  [[nodiscard]] const run::KindCaches& find(const kube::Key& key, const std::string& kind) const;

  config::Settings settings;
  Caches caches;
};

kube::Key readName(const CheckName& options, const std::string& usualNamespace);

}  // namespace kh::cli
