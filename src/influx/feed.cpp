#include "influx/feed.h"

#include "influx/line_protocol.h"

namespace kh::influx {

Feed::Feed(Forwarder& forwarder, run::StateStore& store, FindCheck findCheck, std::string only)
    : forwarder_(forwarder),
      store_(store),
      findCheck_(std::move(findCheck)),
      only_(std::move(only)),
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
  if (!only_.empty() && only_ != state->meta.key.str()) return;
  const run::Check* check = findCheck_(*state);
  if (check != nullptr && check->annotations.draft) return;
  const kube::Key& key = state->meta.key;
  const auto kind = check != nullptr ? std::optional(check->kind) : std::nullopt;
  const config::InfluxSchema schema = forwarder_.schema();
  if (schema != config::InfluxSchema::Tagged) {
    for (std::string& line : v2Points(key, state->result)) forwarder_.add(std::move(line));
  }
  if (schema != config::InfluxSchema::V2) forwarder_.add(taggedPoint(key, kind, state->result));
  for (std::string& line : measurementPoints(key, kind, state->result)) forwarder_.addMeasurement(std::move(line));
}

}  // namespace kh::influx
