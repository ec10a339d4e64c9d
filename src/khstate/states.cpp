#include "khstate/states.h"

#include "khstate/codec.h"
#include "run/model/v2_stamp.h"

namespace kh::khstate {
namespace {

/// A result that this replica has seen outlives a v2 master's stamp. khstate::Restorer stores it again.
run::State readKeepingResult(JsonView object, const run::State* seen) {
  run::State state = readState(object);
  if (seen == nullptr || !run::stampsOverResult(state, *seen)) return state;
  run::State kept = *seen;
  kept.meta = state.meta;
  kept.foreignResult = false;
  kept.overwritten = true;
  return kept;
}

}  // namespace

States::States(kube::Api& api, const std::string& ns)
    : StateStore(api.loop()),
      cache_(api, {.resource = kResource, .ns = ns}, readKeepingResult),
      lost_(api.loop(), 5min),
      losses_(cache_.onChange([this](const run::State* before, const run::State* now) {
        if (now != nullptr) return;
        lost_.add(before->meta.key, {.meta = {.key = before->meta.key, .created = before->meta.created},
                                     .result = {.at = before->result.at},
                                     .owner = before->ownerUid(),
                                     .timing = before->timing,
                                     .changedAt = before->changedAt,
                                     .missedFrom = before->missedFrom,
                                     .stale = before->stale});
      })) {}

std::shared_ptr<const run::State> States::lastKnown(const kube::Key& key) const {
  if (auto stored = cache_.share(key)) return stored;
  const run::State* lost = lost_.find(key);
  return lost != nullptr ? std::make_shared<const run::State>(*lost) : nullptr;
}

void States::forEach(const std::function<void(const run::State&)>& visit) const {
  for (const run::State& state : cache_.all()) visit(state);
}

Handle States::reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) {
  return cache_.reread(key, priority, std::move(done));
}

kube::Call States::requestToWrite(const run::State& state) const {
  const kube::Key& key = state.meta.key;
  const bool stored = state.meta.version != 0;
  return {.method = stored ? "PATCH" : "POST",
          .path = stored ? kResource.path(key) : kResource.collection(key.ns),
          .body = writeState(state)};
}

}  // namespace kh::khstate
