#include "status/snapshot_builder.h"

#include "run/model/claims.h"

namespace kh::status {
namespace {

// Another replica, whose clock is behind ours, would still take a report for this long.
constexpr Duration kClockMargin = 2s;

std::vector<std::shared_ptr<const run::Pod>> newestFirst(const run::Pods& pods, const kube::Key& check) {
  std::vector<std::shared_ptr<const run::Pod>> shares;
  for (const run::Pod* pod : pods.of(check)) shares.push_back(pods.cache().share(pod->meta.key));
  std::ranges::sort(shares, std::greater(), [](const auto& pod) { return pod->meta.created; });
  return shares;
}

}  // namespace

std::string_view harmlessUuid(const run::State& state, const run::Pods& pods, WallTime now) {
  const run::Pod* pod = pods.ofRun(state.meta.key, state.uuid);
  // The later of the two times counts, as a replica that has just started sees pods before it has corrected its clock.
  const bool ended =
      pod != nullptr && pod->termination &&
      now > after(std::max(pod->termination->seenAt, pod->termination->finishedAt), run::kReportGrace + kClockMargin);
  const bool absent = pod == nullptr && pods.cache().problem().empty();
  if (!state.claim) return absent || ended ? std::string_view(state.uuid) : "";
  // A pod that we have never seen may be one that our watch has yet to show.
  const bool gone =
      pod == nullptr && (pods.vanished(state.uuid) || now > after(state.result.at.value_or(now), run::kPodStay));
  // Once a report is stored, any replica asks the server whether the pod has ended.
  const bool reported = state.claim->hasReport();
  const bool over = state.claim->outcome != run::Outcome::Pending &&
                    ((reported && (gone || ended)) || now > after(run::closesAt(state, nullptr), kClockMargin));
  return over ? state.uuid : state.claim->previousUuid;
}

SnapshotBuilder::SnapshotBuilder(Snapshot blank, const std::vector<run::KindCaches>& kinds,
                                 const config::Settings& settings, const WriteRefusals* refusals, Filter filter)
    : kinds_(kinds), settings_(settings), refusals_(refusals), filter_(std::move(filter)), snapshot_(std::move(blank)) {
  snapshot_.metadata = settings.stateMetadata;
  snapshot_.targetNamespace = settings.targetNamespace;
  snapshot_.kind = filter_.kind;
  std::ranges::sort(filter_.namespaces);
}

std::optional<Snapshot> SnapshotBuilder::advance(std::size_t checks) {
  while (checks > 0 && nextKind_ < kinds_.size()) {
    const run::KindCaches& caches = kinds_[nextKind_];
    const auto next = caches.source.nextAfter(last_, checks);
    for (const auto& check : next) {
      if (!check->annotations.draft && isWanted(*check)) add(caches, check);
    }
    const bool kindIsDone = next.size() < checks;
    last_ = kindIsDone ? kube::Key() : next.back()->meta.key;
    if (kindIsDone) ++nextKind_;
    checks -= next.size();
  }
  if (nextKind_ < kinds_.size()) return std::nullopt;
  snapshot_.standstillSince = findStandstill(kinds_, refusals_, snapshot_.time);
  return std::move(snapshot_);
}

bool SnapshotBuilder::isWanted(const run::Check& check) const {
  const kube::Key& key = check.meta.key;
  return (filter_.namespaces.empty() || std::ranges::binary_search(filter_.namespaces, key.ns)) &&
         (filter_.name.empty() || filter_.name == key.name) && filter_.kind.value_or(check.kind) == check.kind;
}

void SnapshotBuilder::add(const run::KindCaches& caches, std::shared_ptr<const run::Check> check) {
  const auto stored = caches.store.lastKnown(check->meta.key);
  const auto refusal = refusals_ != nullptr ? std::optional(refusals_->reasonFor(*check, stored.get())) : std::nullopt;
  CheckStatus& row = snapshot_.rows.emplace_back(computeCheckStatus(
      std::move(check), stored, {caches.pods, settings_.staleAfterIntervals, snapshot_.time, refusal, &kinds_}));
  if (filter_.withUuids) row.uuid = harmlessUuid(*row.stored, caches.pods, snapshot_.time);
  if (filter_.withPods) row.pods = newestFirst(caches.pods, row.check->meta.key);
}

}  // namespace kh::status
