#pragma once

#include "khstate/snapshot.h"
#include "masterCalculation/election.h"
#include "operator/cluster.h"

namespace kh::control {

/// Whether every cache is filled, or its resource known to be unavailable.
bool isFilled(const Cluster& cluster, const master::Standing& standing);

/// No namespaces is all of them.
khstate::Snapshot takeSnapshot(const Cluster& cluster, const master::Standing& standing,
                               const config::Settings& settings, const std::vector<std::string>& namespaces);

}  // namespace kh::control
