#include "webhook/ledger.h"

#include <algorithm>

namespace kh::webhook {
namespace {

using enum status::CheckState;

constexpr std::ptrdiff_t kMostWaiting = 6;

std::string tokenOf(const Ledger::Notice& notice) {
  return nameOf(notice.state).front() + std::to_string(notice.since.time_since_epoch().count());
}

/// What the row says, if that is settled enough to tell.
std::optional<status::CheckState> newsIn(const status::CheckStatus& row, bool excused) {
  if (row.stale()) return Stale;
  if (row.showsPass() && row.stored->result.ok && !row.stored->stale) return Passing;
  if (!row.showsFailure() || row.awaitsDependency || (row.blockedBy && excused)) return std::nullopt;
  return Failing;
}

std::vector<std::string> errorsFor(const Ledger::Notice& notice, bool isLatest, const status::CheckStatus& row) {
  if (notice.state == Passing) return {};
  if (isLatest && row.showsFailure()) return startOf(row.errors());
  // It is over, and an earlier master could not deliver it.
  const run::Incidents incidents = row.stored->incidents();
  for (const auto& incident : incidents.all()) {
    if (notice.state == Failing && unixSeconds(incident.start) == unixSeconds(notice.since)) return {incident.error};
  }
  return {};
}

}  // namespace

Ledger::Ledger(std::string_view stored) {
  for (const std::string& token : splitList(stored, ' ')) {
    const bool waits = token.ends_with('*');
    const std::int64_t time = parseInteger(token.substr(1, token.size() - (waits ? 2 : 1))).value_or(0);
    const std::optional<WallTime> since = storedTime<std::chrono::milliseconds>(time);
    for (const status::CheckState state : {Failing, Stale, Passing}) {
      if (since && token.front() == nameOf(state).front())
        notices_.push_back({.state = state, .since = *since, .settled = !waits});
    }
  }
}

void Ledger::follow(const status::CheckStatus& row, bool excused) {
  const std::optional<status::CheckState> news = newsIn(row, excused);
  if (!news) return;
  // From what is stored, so that a master which finds the same news gives it the same id.
  WallTime since = row.stored->result.at.value_or(row.check->meta.created);
  if (news == Failing) since = row.failingSince().value_or(since);
  const bool isAnother =
      std::exchange(mayLackRecovery_, false) && news != Passing && !notices_.empty() && since > notices_.back().since;
  if (news == (notices_.empty() ? Passing : notices_.back().state) && !isAnother) return;
  if (!notices_.empty()) since = std::max(since, notices_.back().since + 1ms);
  notices_.push_back({.state = *news, .since = since});
  if (std::ranges::count(notices_, false, &Notice::settled) <= kMostWaiting) return;
  Notice& oldest = *std::ranges::find(notices_, false, &Notice::settled);
  if (oldest.delivery) *oldest.delivery->abandoned = true;
  oldest = {.state = oldest.state, .since = oldest.since, .settled = true};
  tidy();
}

void Ledger::sendNew(const status::CheckStatus& row, const std::function<std::shared_ptr<Delivery>(Change)>& send) {
  const run::Check& check = *row.check;
  const std::string kind(run::namesOf(check.kind).singular);
  for (std::size_t index = 0; index < notices_.size(); ++index) {
    Notice& notice = notices_[index];
    if (notice.settled || notice.delivery) continue;
    // A recovery goes by what it ends, as each pass has another time.
    const std::string token =
        notice.state == Passing && index > 0 ? "after " + tokenOf(notices_[index - 1]) : tokenOf(notice);
    notice.delivery = send({.id = shortHash(join({kind, check.meta.key.str(), token}, " ")),
                            .kind = kind,
                            .key = check.meta.key,
                            .state = notice.state,
                            .errors = errorsFor(notice, index + 1 == notices_.size(), row),
                            .since = notice.since,
                            .labels = check.labels});
  }
}

void Ledger::tidy() {
  for (Notice& notice : notices_) {
    if (notice.delivery && notice.delivery->unsettled == 0)
      notice = {.state = notice.state, .since = notice.since, .settled = true};
  }
  while (notices_.size() > 1 && notices_[0].settled && notices_[1].settled) notices_.pop_front();
  if (notices_.size() == 1 && notices_[0].settled && notices_[0].state == Passing) notices_.clear();
}

std::string Ledger::str() const {
  std::vector<std::string> tokens;
  tokens.reserve(notices_.size());
  for (const Notice& notice : notices_) tokens.push_back(tokenOf(notice) + (notice.settled ? "" : "*"));
  return join(tokens, " ");
}

}  // namespace kh::webhook
