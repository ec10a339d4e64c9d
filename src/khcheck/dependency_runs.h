#pragma once

#include <map>

#include "config/settings.h"
#include "khcheck/dependency_graph.h"
#include "run/engine/decision.h"

namespace kh::khcheck {

/// The extra runs that the master makes for `depends-on`. A dependency is run when its dependant fails, and a blocked
/// check is run again when its cause has recovered.
class DependencyRuns : public Immovable {
 public:
  /// `wake` makes a check's loop take a turn soon.
  DependencyRuns(Loop& loop, const DependencyGraph& graph, const config::Settings& settings,
                 std::function<void(const kube::Key&)> wake);

  /// Says whether the check needs an extra run. Every turn of every check's loop must call this, because that is also
  /// how this class learns of results.
  std::optional<run::OutOfTurn> consider(const run::Check& check, const run::State* state);

 private:
  /// What failed dependants want of one dependency.
  struct Demand {
    /// When the latest of their failed runs began. They want a result that is no older.
    WallTime since;
    /// The dependency's loop knows that a run is wanted, so another failed dependant need not wake it.
    bool noticed = false;
    /// What the dependency's latest run had come to at its loop's last turn.
    std::optional<run::PastRun::Kind> lastOutcome;
  };

  std::optional<run::OutOfTurn> asDependant(const run::Check& check, const run::State& state);
  std::optional<run::OutOfTurn> asDependency(const run::Check& check, const run::State* state);

  Loop& loop_;
  const DependencyGraph& graph_;
  const config::Settings& settings_;
  std::function<void(const kube::Key&)> wake_;
  /// The key is the dependency's kind and name.
  std::map<std::pair<run::Kind, kube::Key>, Demand> demands_;
};

}  // namespace kh::khcheck
