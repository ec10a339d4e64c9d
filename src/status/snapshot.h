#pragma once

#include <algorithm>

#include "status/check_state.h"

namespace kh::status {

/// Which checks and jobs a snapshot is of.
struct Filter {
  /// None is all of them.
  std::vector<std::string> namespaces;
  std::string name;
  std::optional<run::Kind> kind;
  bool withUuids = true;
  bool withPods = false;
};

/// What pages are drawn from. It shares the caches' objects, and may be read at any later time, on any thread.
struct Snapshot {
  WallTime time;
  /// The caches are filled.
  bool ready = false;
  /// Why checks are not running, or results not current.
  std::vector<std::string> problems;
  /// The kinds of check that the operator cannot read while it runs the others. Any of those checks may be failing.
  std::vector<std::string> blindSpots;
  /// What is amiss but changes no verdict. Only the web page shows it.
  std::vector<std::string> warnings;
  /// Set if it is of one kind of check alone.
  std::optional<run::Kind> kind;
  /// There has been a master, and contact with the API server, in the last minute.
  bool running = true;
  /// Since when runs have been due while none began or ended, if that is long.
  std::optional<WallTime> standstillSince;
  std::string master;
  /// The one namespace that the operator works in; empty for all.
  std::string targetNamespace;
  StringMap metadata;
  /// In the order of their keys, kind by kind.
  std::vector<CheckStatus> rows;

  [[nodiscard]] bool ok() const { return isConclusive() && std::ranges::none_of(rows, &CheckStatus::saysAnything); }
  /// Every check has its row, and every row is current.
  [[nodiscard]] bool isConclusive() const { return ready && problems.empty() && blindSpots.empty(); }
  /// Why it is not conclusive.
  [[nodiscard]] std::vector<std::string> ownErrors() const {
    std::vector<std::string> errors = problems;
    errors.insert(errors.end(), blindSpots.begin(), blindSpots.end());
    return errors;
  }
  [[nodiscard]] std::size_t errorBytes() const {
    std::size_t bytes = 0;
    for (const CheckStatus& row : rows) bytes += row.errorBytes();
    return bytes;
  }
  /// Targets and numbers.
  [[nodiscard]] std::size_t measurementCount() const {
    std::size_t count = 0;
    for (const CheckStatus& row : rows) count += row.measurements != nullptr ? row.measurements->count() : 0;
    return count;
  }
};

}  // namespace kh::status
