#pragma once

#include "config/settings.h"
#include "status/snapshot.h"
#include "status/standstill.h"
#include "status/write_refusals.h"

namespace kh::status {

/// Takes a snapshot of the caches. It can do so in slices, so that a large cluster's does not hold up the loop.
class SnapshotBuilder {
 public:
  /// `blank` has the time, and says whether the caches are filled. `refusals` is null for a command.
  SnapshotBuilder(Snapshot blank, const std::vector<run::KindCaches>& kinds, const config::Settings& settings,
                  const WriteRefusals* refusals, Filter filter);

  /// Reads the given number of further checks, and returns the snapshot once it has read them all.
  std::optional<Snapshot> advance(std::size_t checks = SIZE_MAX);

 private:
  [[nodiscard]] bool isWanted(const run::Check& check) const;
  void add(const run::KindCaches& caches, std::shared_ptr<const run::Check> check);

  const std::vector<run::KindCaches>& kinds_;
  const config::Settings& settings_;
  const WriteRefusals* refusals_;
  Filter filter_;
  Snapshot snapshot_;
  std::size_t nextKind_ = 0;
  kube::Key last_;
};

/// The uuid that pages show. Never that of a run that can still report: it would let any reader forge a result.
std::string_view harmlessUuid(const run::State& state, const run::Pods& pods, WallTime now);

}  // namespace kh::status
