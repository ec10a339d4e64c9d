#pragma once

#include "khstate/snapshot.h"
#include "masterCalculation/election.h"
#include "operator/cluster.h"

namespace kh::control {

/// Whether the caches are settled and the election has an answer.
bool isFilled(const Cluster& cluster, const master::Standing& standing);

/// What a replica shows. No namespaces is all of them.
khstate::Snapshot takeSnapshot(const Cluster& cluster, const master::Standing& standing,
                               const config::Settings& settings, const std::vector<std::string>& namespaces);
/// What one reading of the cluster shows, to a command that takes no part in the election.
khstate::Snapshot takeVisitorsSnapshot(const Cluster& cluster, const config::Settings& settings,
                                       const std::vector<std::string>& namespaces);

}  // namespace kh::control
