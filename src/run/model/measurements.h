#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/format/json.h"

namespace kh::run {

/// A run's numbers and targets as a check gives them, before any limit.
struct Readings {
  using Numbers = std::map<std::string, double>;
  struct Target {
    bool ok = false;
    Numbers numbers;
  };

  Numbers numbers;
  std::map<std::string, Target> targets;
  /// How many targets and numbers were unusable.
  std::int64_t dropped = 0;
};

/// The readings that fit the limits. Each number's name is held once, as every target tends to have the same.
struct Measurements {
  static constexpr std::size_t kMostTargets = 1000;
  static constexpr std::size_t kMostNumbers = 10'000;
  static constexpr std::size_t kMostBytes = std::size_t{128} << 10U;
  static constexpr std::size_t kLongestNumberName = 128;
  static constexpr std::size_t kLongestTargetName = 512;

  struct Number {
    /// An index of `names`.
    std::size_t name = 0;
    double value = 0;
  };
  struct Target {
    std::string name;
    bool ok = false;
    std::vector<Number> numbers;
  };

  std::vector<std::string> names;
  /// The numbers of the run itself, not of a target.
  std::vector<Number> numbers;
  /// Failing targets come first, and each group is sorted by name.
  std::vector<Target> targets;
  /// How many targets and numbers were left out. A dropped target's numbers are not counted again.
  std::int64_t dropped = 0;

  /// Its targets and numbers together.
  [[nodiscard]] std::size_t count() const;
  /// About the memory that it takes.
  [[nodiscard]] std::size_t bytes() const;
};

/// Null where a run has none.
using SharedMeasurements = std::shared_ptr<const Measurements>;

/// Keeps failing targets, the run's numbers, those targets' numbers, passing targets and theirs, in that order.
SharedMeasurements keepWithinLimits(const Readings& readings);
/// Leaves out every target and number, and keeps only their count.
SharedMeasurements allDropped(const SharedMeasurements& measurements);

/// The form that docs/record.md describes. `resultAt` ties them to their result.
JsonObject writeMeasurements(const Measurements& measurements, std::optional<WallTime> resultAt);
/// Null unless they were stored with the result of that time. What is damaged is dropped.
SharedMeasurements readMeasurements(JsonView stored, std::optional<WallTime> resultAt);

}  // namespace kh::run
