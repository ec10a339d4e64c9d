#include "webhook/notifier.h"

#include <algorithm>

namespace kh::webhook {
namespace {

constexpr Duration kBetweenSweeps = 1s;
constexpr std::size_t kChecksPerSweep = 512;
// Most are delivered by then, which saves a write.
constexpr Duration kUnstoredWait = 3s;
constexpr Duration kRestAfterFailure = 5s;
constexpr Duration kLongestCatchUp = 2min;
constexpr Duration kTimeToStart = 5s;

}  // namespace

Notifier::Notifier(Parts parts)
    : parts_(std::move(parts)),
      changes_(parts_.caches.store.onChange([this](const run::State* before, const run::State* now) {
        noteChange((now != nullptr ? now : before)->meta.key);
      })) {
  // All at once, before any of their results is replaced.
  for (const kube::Key& key : parts_.caches.source.keys()) noteChange(key);
  sweep();
}

void Notifier::noteChange(const kube::Key& key) {
  changed_.insert(key);
  if (reviewTimer_) return;
  reviewTimer_ = parts_.loop.after(0s, [this] {
    reviewTimer_ = {};
    const run::KindCaches& caches = parts_.caches;
    const bool able =
        caches.source.ready() && caches.store.current() && caches.pods.cache().hasSynced() && parts_.mayTell();
    if (!able) ableSince_ = parts_.loop.mono();
    for (const kube::Key& each : std::exchange(changed_, {})) {
      if (able) review(each);
    }
  });
}

void Notifier::sweep() {
  sweepTimer_ = parts_.loop.after(kBetweenSweeps, [this] { sweep(); });
  const auto checks = parts_.caches.source.nextAfter(swept_, kChecksPerSweep);
  swept_ = checks.size() == kChecksPerSweep ? checks.back()->meta.key : kube::Key();
  for (const auto& check : checks) noteChange(check->meta.key);
  // A check that has gone still has its last notices delivered.
  for (auto& [key, entry] : entries_) entry.ledger.tidy();
  std::erase_if(entries_, [this](const auto& each) {
    return parts_.caches.source.find(each.first) == nullptr && each.second.ledger.isSettled();
  });
}

status::CheckStatus Notifier::statusOf(const std::shared_ptr<const run::Check>& check) const {
  const run::KindCaches& caches = *std::ranges::find(parts_.kinds, check->kind, &run::KindCaches::kind);
  const auto stored = caches.store.lastKnown(check->meta.key);
  return status::computeCheckStatus(check, stored,
                                    {caches.pods, parts_.settings.staleAfterIntervals, parts_.loop.wall(),
                                     parts_.refusals.reasonFor(*check, stored.get()), &parts_.dependencies});
}

bool Notifier::isCauseTold(const status::CheckStatus& row) const {
  std::shared_ptr<const run::Check> cause = row.blockedBy;
  while (const auto deeper = statusOf(cause).blockedBy) cause = deeper;
  return std::ranges::any_of(parts_.senders, [&](const Sender& sender) { return sender.receiver().hearsOf(*cause); });
}

void Notifier::review(const kube::Key& key) {
  const std::shared_ptr<const run::Check> check = parts_.caches.source.share(key);
  if (!check || check->annotations.draft || check->meta.deleting) return;
  const status::CheckStatus row = statusOf(check);
  const run::State* state = parts_.caches.store.find(key);
  const std::string stored = state != nullptr ? state->notices : "";
  const auto hears = [&check](const Sender& sender) { return sender.receiver().hearsOf(*check); };
  if (!entries_.contains(key)) {
    if ((!row.showsFailure() && stored.empty()) || std::ranges::none_of(parts_.senders, hears)) return;
    entries_.emplace(key, Entry{.ledger = Ledger(stored), .stored = stored});
  }
  Entry& entry = entries_.at(key);
  // After an outage or a time with no master every check is stale, until its first run ends.
  const bool mayCatchUp = parts_.loop.mono() - ableSince_ < std::min(check->timeout, kLongestCatchUp) + kTimeToStart;
  if (!row.stale() || !mayCatchUp) entry.ledger.follow(row, row.blockedBy && isCauseTold(row));
  entry.ledger.sendNew(row, [&](Change change) {
    auto delivery = std::make_shared<Delivery>(
        Delivery{.change = std::move(change), .onSettled = [this, key] { noteChange(key); }});
    for (Sender& sender : parts_.senders) {
      if (hears(sender)) sender.add(delivery);
    }
    return delivery;
  });
  entry.ledger.tidy();
  store(key, entry);
}

void Notifier::store(const kube::Key& key, Entry& entry) {
  run::StateStore& store = parts_.caches.store;
  const run::State* state = store.find(key);
  const std::string wanted = entry.ledger.str();
  // A write of ours would pass another program's result off as our own.
  if (entry.request || state == nullptr || state->foreignResult) return;
  if (wanted == state->notices || (wanted == entry.stored && !state->notices.empty())) {
    entry.stored = wanted;
    entry.writeAt.reset();
    if (wanted.empty()) entries_.erase(key);
    return;
  }
  const MonoTime now = parts_.loop.mono();
  if (!entry.writeAt) entry.writeAt = now + kUnstoredWait;
  if (now < *entry.writeAt && (!entry.ledger.isSettled() || *entry.writeAt > now + kUnstoredWait)) return;
  run::State next = *state;
  next.notices = wanted;
  entry.request = store.write(next, kube::Priority::Background, [this, key, &entry, wanted](const kube::Reply& reply) {
    if (reply.ok()) entry.stored = wanted;
    if (!reply.conflict()) entry.writeAt.reset();
    if (!reply.ok() && !reply.conflict())
      entry.writeAt = parts_.loop.mono() + kUnstoredWait + std::max(kRestAfterFailure, reply.retryAfter);
    noteChange(key);
    entry.request = {};
  });
}

}  // namespace kh::webhook
