#include "khstate/states.h"

#include "khstate/codec.h"

namespace kh::khstate {

States::States(kube::Api& api, const std::string& ns)
    : api_(api),
      cache_(api, {.resource = kResource, .ns = ns},
             [](JsonView object, const run::State*) { return readState(object); }),
      lost_(api.loop(), 5min),
      losses_(cache_.onChange([this](const run::State* before, const run::State* now) {
        if (now == nullptr) lost_.add(before->meta.key);
      })) {}

void States::forEach(const std::function<void(const run::State&)>& visit) const {
  for (const run::State& state : cache_.all()) visit(state);
}

Handle States::reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) {
  return cache_.reread(key, priority, std::move(done));
}

Handle States::write(const run::State& state, kube::Priority priority, kube::OnReply done) {
  const kube::Key& key = state.meta.key;
  const bool stored = state.meta.version != 0;
  return cache_.write(key,
                      {.method = stored ? "PATCH" : "POST",
                       .path = stored ? kResource.path(key) : kResource.collection(key.ns),
                       .body = writeState(state),
                       .priority = priority},
                      [this, stored, tell = std::move(done)](const kube::Reply& reply) {
                        // While we may not store results, no check can be heard.
                        if (stored && reply.forbidden()) api_.noteOutage();
                        tell(reply);
                      });
}

}  // namespace kh::khstate
