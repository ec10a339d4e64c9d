#include "operator/own_alarm.h"

namespace kh {
namespace {

constexpr Duration kBetweenLooks = 5s;
// Longer than a watch lasts.
constexpr Duration kCutOff = 30s;
constexpr std::size_t kMostWaiting = 20;

}  // namespace

void OwnAlarm::lookSoon() {
  timer_ = parts_.caches.api.loop().after(kBetweenLooks, [this] { look(); });
}

void OwnAlarm::look() {
  lookSoon();
  const status::Snapshot health = parts_.health();
  const kube::ServerHealth& server = parts_.caches.api.health();
  // By Lease, a master that is cut off gives up its role, and is still the one to tell.
  if (health.ready && !health.master.empty() && server.outage().empty() && server.sinceContact() < kCutOff)
    speaksWhenCutOff_ = health.master == parts_.settings.podName;
  const WallTime now = health.time;
  const bool stopped = !health.running || !health.blindSpots.empty();
  if (health.isConclusive() && !stoppage_.empty()) {
    tell(
        {.id = shortHash("after " + std::exchange(stoppage_, "")), .state = status::CheckState::Passing, .since = now});
  } else if (stopped && stoppage_.empty() && (speaksWhenCutOff_ || server.sinceContact() < kCutOff)) {
    stoppage_ = shortHash("stopped after " + formatTime(lastResult()));
    const std::vector<std::string> causes = health.ownErrors();
    std::vector<std::string> errors = webhook::startOf({causes.begin(), causes.end()});
    errors.front().insert(0, "as seen by " + parts_.settings.podName + ", ");
    tell({.id = stoppage_, .errors = std::move(errors), .since = now});
  }
}

WallTime OwnAlarm::lastResult() const {
  WallTime last;
  for (const run::KindCaches& kind : parts_.caches.kinds())
    kind.store.forEach([&last](const run::State& state) { last = std::max(last, state.result.at.value_or(last)); });
  return last == WallTime() ? parts_.caches.api.loop().wall() : last;
}

void OwnAlarm::tell(webhook::Change change) {
  change.kind = webhook::kOwnKind;
  change.key = {.ns = parts_.settings.podNamespace, .name = "kuberhealthy"};
  if (deliveries_.size() == kMostWaiting) deliveries_.pop_front();
  deliveries_.push_back(std::make_shared<webhook::Delivery>(webhook::Delivery{.change = std::move(change)}));
  for (webhook::Sender& sender : parts_.senders) {
    if (sender.receiver().isUsable()) sender.add(deliveries_.back());
  }
}

}  // namespace kh
