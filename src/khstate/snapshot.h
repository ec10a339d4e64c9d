#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/pods.h"
#include "run/state.h"
#include "run/workload.h"

namespace kh::khstate {

/// One check or job as every page shows it.
struct Row {
  const run::Workload* workload = nullptr;
  /// Never null: an empty state stands in where none is stored.
  const run::State* state = nullptr;
  /// Where its pods are.
  const run::Pods* pods = nullptr;
  /// It has a result, or something to say without one.
  bool visible = false;
  /// The stored result, after the failure threshold, staleness and bad annotations.
  bool ok = true;
  std::vector<std::string> errors;
  bool stale = false;
  /// Never that of a run that can still report: it would let any reader forge a result.
  std::string_view uuid;
};

/// What pages are drawn from. It points into the caches, so it is good for one turn of the loop.
struct Snapshot {
  WallTime time;
  /// The caches are filled.
  bool ready = false;
  /// Why checks are not running, or results not current.
  std::vector<std::string> problems;
  /// There has been a master, and contact with the API server, in the last minute.
  bool running = true;
  std::string master;
  const StringMap* metadata = nullptr;
  /// In the order of their keys, kind by kind.
  std::vector<Row> rows;

  [[nodiscard]] bool ok() const;
};

/// `state` is null where none is stored.
Row rowOf(const run::Workload& workload, const run::State* state, const run::Pods& pods,
          std::size_t staleAfterIntervals, WallTime now);

}  // namespace kh::khstate
