#include "influx/feed.h"

#include "influx/line_protocol.h"

namespace kh::influx {

Feed::Feed(Forwarder& forwarder, run::StateStore& store, std::function<bool(const kube::Key&)> isDraft)
    : forwarder_(forwarder),
      store_(store),
      isDraft_(std::move(isDraft)),

      changes_(store.onChange([this](const run::State* before, const run::State* now) { noteChange(before, now); })),
      room_(forwarder.onRoom([this] { catchUp(); })) {
  store_.forEach([this](const run::State& state) { backlog_.insert(state.meta.key); });
  catchUp();
}

void Feed::noteChange(const run::State* before, const run::State* now) {
  const bool fresh = run::hasNewResult(before, now);
  if (before != nullptr && (fresh || now == nullptr) && backlog_.erase(before->meta.key) > 0) forward(before);
  if (fresh) forward(now);
}

void Feed::catchUp() {
  while (!backlog_.empty() && forwarder_.hasRoom()) forward(store_.find(backlog_.extract(backlog_.begin()).value()));
}

void Feed::forward(const run::State* state) {
  if (state == nullptr || !state->result.exists() || !state->result.at) return;
  if (isDraft_ && isDraft_(state->meta.key)) return;
  for (std::string& line : pointsOf(state->meta.key, state->result)) forwarder_.add(std::move(line));
}

}  // namespace kh::influx
