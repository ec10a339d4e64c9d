#include "status/check_state.h"

#include <algorithm>
#include <array>

#include "khcheck/staleness.h"
#include "run/model/errors.h"
#include "run/model/ownership.h"
#include "run/model/v2_stamp.h"
#include "status/standstill.h"

namespace kh::status {
namespace {

/// Whether some run of this very check came to the stored result.
bool hasOwnResult(const run::Check& check, const run::State& state, const run::Pods& pods) {
  if (!state.result.exists() || (check.runsOnce() && run::awaitsResult(check, &state))) return false;
  if (!state.foreignResult) return true;
  return !run::isV2Stamp(state, pods.ofRun(state.meta.key, state.uuid), pods.interrupted(state.uuid)) ||
         run::standsMeanwhile(state.result, check);
}

}  // namespace

std::string_view nameOf(CheckState state) {
  constexpr std::array kNames = {"pending", "passing", "unconfirmed", "failing", "suspended", "stale"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::vector<std::string_view> CheckStatus::causes() const {
  if (state != CheckState::Unconfirmed) return errors();
  return {stored->result.errors.begin(), stored->result.errors.end()};
}

std::vector<std::string_view> CheckStatus::errors() const {
  std::vector<std::string_view> all;
  if (showsStoredErrors) all.assign(stored->result.errors.begin(), stored->result.errors.end());
  all.insert(all.end(), addedErrors.begin(), addedErrors.end());
  return all;
}

std::size_t CheckStatus::errorBytes() const {
  return run::totalSize(addedErrors) + (showsStoredErrors ? run::totalSize(stored->result.errors) : 0);
}

bool CheckStatus::saysAnything() const {
  return !addedErrors.empty() || (showsStoredErrors && !std::ranges::all_of(stored->result.errors, isBlank));
}

std::optional<WallTime> CheckStatus::failingSince() const {
  if (ok()) return std::nullopt;
  const std::optional<WallTime> first = stored->counts().failingSince;
  return first || !stale() ? first : quietSince;
}

CheckState applyThreshold(const run::Check& check, const run::State& stored) {
  const std::int64_t failures = stored.counts().failuresInARow;
  if (failures == 0) return CheckState::Passing;
  return failures < check.annotations.failureThreshold ? CheckState::Unconfirmed : CheckState::Failing;
}

CheckStatus computeCheckStatus(std::shared_ptr<const run::Check> subject,
                               const std::shared_ptr<const run::State>& stored, const Evidence& evidence) {
  static const auto kNone = std::make_shared<const run::State>();
  const run::Check& check = *subject;
  const WallTime now = evidence.now;
  const bool own = stored != nullptr && stored->meta.version != 0 && run::owns(check, *stored);
  CheckStatus row{.check = std::move(subject), .stored = own ? stored : kNone};
  if (hasOwnResult(check, *row.stored, evidence.pods)) {
    row.state = applyThreshold(check, *row.stored);
    row.showsStoredErrors = row.state != CheckState::Unconfirmed;
    row.listed = row.showsStoredErrors || row.stored->counts().lastSuccess;
    row.measurements = row.stored->result.measurements.get();
  }

  std::vector<std::string>& errors = row.addedErrors;
  if (const std::string_view refusal = evidence.writeRefusal.value_or(""); !refusal.empty()) {
    errors.push_back(run::executionError(check, run::cause::kStateRefused, refusal));
    row.measurements = nullptr;
  }
  const khcheck::Staleness staleness = khcheck::stalenessOf(check, stored.get(), evidence.staleAfterIntervals, now);
  row.quietSince = staleness.since;
  if (staleness.reachedBy(now)) {
    errors.push_back("Check is stale: " + check.meta.key.str() + ": no run has finished since " +
                     formatTime(staleness.since));
    row.measurements = nullptr;
  }
  for (const std::string& problem : check.annotations.problems) errors.push_back(check.label() + ": " + problem);
  if (!evidence.writeRefusal && errors.empty() && !row.listed && !row.stored->claim) {
    const WallTime due = writeDueAt(check, row.stored.get(), nullptr, now).value_or(now);
    if (due <= after(now, -kToleratedStoppage))
      errors.push_back(check.label() + " has not started, though it has been due since " + formatTime(due));
  }

  if (row.saysAnything()) row.state = staleness.reachedBy(now) ? CheckState::Stale : CheckState::Failing;
  if (row.ok() && check.annotations.suspended) row.state = CheckState::Suspended;
  row.listed = row.listed || !row.ok();
  return row;
}

}  // namespace kh::status
