#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/kind_caches.h"

/// What `depends-on` means. Each answer comes from what is stored, so every replica gives the same.
namespace kh::khcheck {

struct Dependency {
  const run::Check* check = nullptr;
  /// Null unless it has a result of its own.
  const run::State* state = nullptr;
};

struct Dependencies {
  std::vector<Dependency> usable;
  /// About those that block nothing.
  std::vector<std::string> warnings;
};

/// The pointers last until the caches change.
Dependencies findDependencies(const run::Check& check, const std::vector<run::KindCaches>& kinds);

/// Whose a check's failure is.
struct Blame {
  /// The dependency that explains it, if one does.
  const run::Check* cause = nullptr;
  /// That has passed since, so the check is to run again at this time.
  std::optional<WallTime> rerunAt;
  /// None does, but one may yet.
  bool undecided = false;
};

/// For a check whose failure is confirmed.
Blame findBlame(const run::Check& check, const run::State& state, const std::vector<Dependency>& dependencies,
                std::size_t staleAfterIntervals, WallTime now);

/// A dependency is run out of turn no more often.
inline constexpr Duration kBetweenRunsForDependants = 1min;

}  // namespace kh::khcheck
