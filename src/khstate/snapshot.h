#pragma once

#include <memory>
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
  std::shared_ptr<const run::Workload> workload;
  /// Never null: an empty state stands in where none is stored for this very workload.
  std::shared_ptr<const run::State> state;
  /// Newest first, where they were asked for.
  std::vector<std::string> podNames;
  /// It has a result, or something to say without one.
  bool visible = false;
  /// The stored result, after the failure threshold, staleness and bad annotations.
  bool ok = true;
  bool showsStoredErrors = false;
  std::vector<std::string> addedErrors;
  bool stale = false;
  /// From when its runs count as missed.
  WallTime quietSince;
  /// See harmlessUuid().
  std::string_view uuid;

  [[nodiscard]] std::vector<std::string_view> errors() const;
  [[nodiscard]] std::size_t errorBytes() const;
};

/// Which checks and jobs a snapshot is of.
struct Filter {
  /// None is all of them.
  std::vector<std::string> namespaces;
  std::string name;
  bool withUuids = true;
  bool withPodNames = false;
};

/// What pages are drawn from. It shares the caches' objects, and may be read at any later time, on any thread.
struct Snapshot {
  WallTime time;
  /// The caches are filled.
  bool ready = false;
  /// Why checks are not running, or results not current.
  std::vector<std::string> problems;
  /// There has been a master, and contact with the API server, in the last minute.
  bool running = true;
  std::string master;
  StringMap metadata;
  /// In the order of their keys, kind by kind.
  std::vector<Row> rows;

  [[nodiscard]] bool ok() const;
  [[nodiscard]] std::size_t errorBytes() const;
};

/// Never that of a run that can still report: it would let any reader forge a result.
std::string_view harmlessUuid(const run::State& state, const run::Pods& pods, WallTime now);

/// `state` is null where none is stored. `writeRefusal` is why it may not be written, if so.
Row rowOf(std::shared_ptr<const run::Workload> check, const std::shared_ptr<const run::State>& state,
          const run::Pods& pods, std::size_t staleAfterIntervals, WallTime now, std::string_view writeRefusal = {});

}  // namespace kh::khstate
