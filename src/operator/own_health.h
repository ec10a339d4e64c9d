#pragma once

#include "masterCalculation/election.h"
#include "operator/caches.h"
#include "status/snapshot.h"

namespace kh {

/// Whether this replica has read enough to answer for the cluster.
bool hasSynced(const Caches& caches, const master::ElectionState& election);

/// Adds to a snapshot of the checks what a replica knows of Kuberhealthy's own health.
status::Snapshot withOwnHealth(status::Snapshot snapshot, const Caches& caches, const master::ElectionState& election,
                               const config::Settings& settings);

}  // namespace kh
