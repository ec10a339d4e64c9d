#include "khstate/states.h"

#include "khstate/codec.h"

namespace kh::khstate {

States::States(kube::Api& api, const std::string& ns)
    : StateStore(api.loop()),
      cache_(api, {.resource = kResource, .ns = ns},
             [](JsonView object, const run::State*) { return readState(object); }),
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
