#pragma once

#include <map>
#include <optional>
#include <set>

#include "run/state.h"
#include "simulation/node.h"

namespace kh::simulation {

inline constexpr std::chrono::seconds kTimeout = 15s;
inline constexpr std::chrono::seconds kSettlePeriod = 10s;

/// Checks the promises of docs/high-availability.md against what is truly stored and running: the first three at every
/// write and every answer to a report, and the two that are about time passing at every second. Throws BrokenPromise.
class Promises : public Pinned {
 public:
  Promises(World& world, ModelApi& api, Node& node, const std::list<Replica>& replicas);

  /// No fault is in force after this time.
  void noteFaultUntil(WallTime end) { calmFrom_ = std::max(calmFrom_, end); }
  void noteNewMaster() { lastNewMaster_ = world_.now(); }
  /// A v2 master has had its hands on this check, so that all we promise is to converge.
  void noteV2Master(const std::string& name) {
    histories_[name].v2Master = true;
    histories_[name].v2MasterAt = world_.now();
  }
  /// After a long calm: every job is Completed, every healthy check passes, and no stray pod is left.
  void checkConvergence() const;
  [[nodiscard]] std::size_t runs() const { return runs_; }

 private:
  struct History {
    std::optional<run::State> state;
    /// When its spec or run-now value changed, or it was created.
    WallTime changed;
    std::size_t changes = 0;
    /// The parts of it that users write.
    std::string manifest;
    std::size_t runsOutOfTurn = 0;
    WallTime lastResult;
    std::optional<WallTime> idleSince;
    bool stateWasDeleted = false;
    bool v2Master = false;
    WallTime v2MasterAt;
  };

  void see(const Change& change);
  void seeState(const std::string& name, const run::State& now);
  void checkOnlyClaim(const std::string& name, const History& history, const run::Claim& claim);
  void checkClaim(const std::string& name, History& history, const run::State& now);
  void checkResult(const std::string& name, const History& history, const run::State& now);
  void checkNoFalseFailure(const std::string& name, const run::State& now) const;
  void checkStored(const Played& pod, const std::string& error) const;
  void checkProgress(const std::string& name, History& history) const;
  void checkPages(const Replica& replica) const;

  [[nodiscard]] std::chrono::milliseconds intervalOf(const std::string& name) const;

  World& world_;
  ModelApi& api_;
  Node& node_;
  const std::list<Replica>& replicas_;
  std::map<std::string, History> histories_;
  /// By run: the errors of the reports that have been stored, "" for a pass.
  std::map<std::string, std::set<std::string>> stored_;
  /// By the UID of a workload that runs once: the runs that were claimed for it.
  std::map<std::string, std::set<std::string>> onlyRuns_;
  std::size_t runs_ = 0;
  WallTime calmFrom_;
  WallTime lastNewMaster_;
  Handle changes_;
  Handle answers_;
};

}  // namespace kh::simulation
