#pragma once

#include <memory>

#include "run/kind_caches.h"

namespace kh::status {

enum class CheckState : std::uint8_t {
  /// No run of this very check has a result.
  Pending,
  Passing,
  /// It has failed, but fewer times in a row than its threshold.
  Unconfirmed,
  Failing,
  /// It is not failing, and no run is due until it is resumed.
  Suspended,
  /// It has missed too many due times.
  Stale,
  /// It fails, and so does a check that it depends on.
  Blocked,
};

/// As every page, route, command and resource spells it.
std::string_view nameOf(CheckState state);

/// One check or job as every page, sink and command shows it.
struct CheckStatus {
  std::shared_ptr<const run::Check> check;
  /// Never null: an empty state stands in where none is stored for this very check.
  std::shared_ptr<const run::State> stored;
  CheckState state = CheckState::Pending;
  /// `/` lists it. Below its threshold a check is shown as it was before, which is not at all if it has never passed.
  bool listed = false;
  bool showsStoredErrors = false;
  std::vector<std::string> addedErrors;
  /// The check's own, and those about its dependencies.
  std::vector<std::string> warnings;
  /// Set while it is Blocked.
  std::shared_ptr<const run::Check> blockedBy;
  /// It is Failing, and a dependency that may explain that has yet to answer.
  bool awaitsDependency = false;
  /// Its latest run's, while those are current. `stored` owns them.
  const run::Measurements* measurements = nullptr;
  /// From when its runs count as missed.
  WallTime quietSince;
  /// These two only where they were asked for. The newest pod is first.
  std::string_view uuid;
  std::vector<std::shared_ptr<const run::Pod>> pods;

  [[nodiscard]] bool stale() const { return state == CheckState::Stale; }
  /// A check that `/` does not list yet shows neither a failure nor a pass.
  [[nodiscard]] bool showsFailure() const { return state == CheckState::Failing || stale() || blockedBy; }
  [[nodiscard]] bool showsPass() const { return listed && !showsFailure(); }
  [[nodiscard]] std::vector<std::string_view> errors() const;
  /// The same or, below its threshold, those that `/` does not show yet.
  [[nodiscard]] std::vector<std::string_view> causes() const;
  [[nodiscard]] std::size_t errorBytes() const;
  [[nodiscard]] bool saysAnything() const;
  [[nodiscard]] std::optional<WallTime> failingSince() const;
};

/// What a check's state depends on, beside the check and what is stored for it.
struct Evidence {
  const run::Pods& pods;
  std::size_t staleAfterIntervals = 0;
  WallTime now;
  /// Why its state may not be written, if so. Nothing for a command, which cannot ask.
  std::optional<std::string_view> writeRefusal = "";
  /// Where its dependencies are found.
  const std::vector<run::KindCaches>* kinds = nullptr;
};

/// The one function that says what state a check is in. `stored` is null where nothing is.
CheckStatus computeCheckStatus(std::shared_ptr<const run::Check> subject,
                               const std::shared_ptr<const run::State>& stored, const Evidence& evidence);

/// The part of that which results alone decide: Passing, Unconfirmed or Failing.
CheckState applyThreshold(const run::Check& check, const run::State& stored);

}  // namespace kh::status
