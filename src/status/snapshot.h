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
  /// The kinds of check that the operator may not read, and so knows nothing of.
  std::vector<std::string> blindSpots;
  /// There has been a master, and contact with the API server, in the last minute.
  bool running = true;
  /// Since when runs have been due while none began or ended, if that is long.
  std::optional<WallTime> standstillSince;
  std::string master;
  StringMap metadata;
  /// In the order of their keys, kind by kind.
  std::vector<CheckStatus> rows;

  [[nodiscard]] bool ok() const {
    return ready && problems.empty() && std::ranges::none_of(rows, &CheckStatus::saysAnything);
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
