#pragma once

#include "khstate/snapshot.h"
#include "masterCalculation/election.h"
#include "operator/cluster.h"
#include "operator/standstill.h"
#include "run/write_refusals.h"

namespace kh::control {

/// Whether this replica has read enough to answer for the cluster.
bool isFilled(const Cluster& cluster, const master::Standing& standing);

/// Takes a snapshot of the caches. It can do so in slices, so that a large cluster's does not hold up the loop.
class SnapshotBuilder {
 public:
  /// `refusals` may be null.
  SnapshotBuilder(const Cluster& cluster, const config::Settings& settings, const run::WriteRefusals* refusals,
                  khstate::Filter filter);

  /// Looks at that many more. True once it has seen all.
  bool advance(std::size_t workloads = SIZE_MAX);
  /// These look at the rest, and add what can be known of Kuberhealthy's own health.
  khstate::Snapshot finishAsReplica(const master::Standing& standing);
  khstate::Snapshot finishAsCommand();

 private:
  void add(const run::Family& family, std::shared_ptr<const run::Workload> workload);

  const Cluster& cluster_;
  const config::Settings& settings_;
  const run::WriteRefusals* refusals_;
  khstate::Filter filter_;
  khstate::Snapshot snapshot_;
  Standstill standstill_;
  std::size_t family_ = 0;
  kube::Key last_;
};

}  // namespace kh::control
