#pragma once

#include <map>
#include <set>

#include "config/settings.h"
#include "khcheck/dependencies.h"
#include "run/engine/decision.h"

namespace kh::khcheck {

/// The master's part in dependencies: it has one run when its dependant fails, and a blocked check run again when its
/// cause has passed.
class DependencyRuns : public Immovable {
 public:
  /// `wake` has a check's loop take a turn.
  DependencyRuns(Loop& loop, const std::vector<run::KindCaches>& kinds, const config::Settings& settings,
                 std::function<void(const kube::Key&)> wake);

  /// For each turn of each check's loop, which is also how it learns of failures.
  std::optional<run::OutOfTurn> consider(const run::Check& check, const run::State* state);

 private:
  using Name = std::pair<run::Kind, kube::Key>;
  struct Interest {
    /// A result older than this is not enough.
    WallTime since;
    std::set<kube::Key> dependants;
    std::optional<WallTime> seenResult;
  };

  std::optional<run::OutOfTurn> asDependant(const run::Check& check, const run::State& state);
  std::optional<run::OutOfTurn> asDependency(const run::Check& check, const run::State* state);

  Loop& loop_;
  const std::vector<run::KindCaches>& kinds_;
  const config::Settings& settings_;
  std::function<void(const kube::Key&)> wake_;
  /// By dependency.
  std::map<Name, Interest> interests_;
};

}  // namespace kh::khcheck
