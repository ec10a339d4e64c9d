#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "khcheck/dependency_graph.h"

namespace kh::khcheck {

/// A dependency is run out of turn for its dependants at most this often.
inline constexpr Duration kBetweenRunsForDependants = 1min;

/// Whether a dependency explains a check's failure.
struct Blame {
  /// The dependency that explains the failure, or null.
  std::shared_ptr<const run::Check> cause;
  /// Set if the cause has recovered: the check should run again at this time.
  std::optional<WallTime> rerunAt;
  /// There is no cause so far, but a dependency has yet to finish the run that may show one.
  bool undecided = false;
};

/// The check's failure must be confirmed. The answer comes only from what is stored, so every replica gives the same.
Blame findBlame(const run::Check& check, const run::State& state, const std::vector<Dependency>& dependencies,
                std::size_t staleAfterIntervals, WallTime now);

}  // namespace kh::khcheck
