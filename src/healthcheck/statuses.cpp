#include "healthcheck/statuses.h"

#include "healthcheck/status.h"

namespace kh::healthcheck {
namespace {

const run::State* stateOf(const HealthCheck* check) {
  return check != nullptr && check->state ? &*check->state : nullptr;
}

}  // namespace

const run::State* Statuses::find(const kube::Key& key) const {
  return stateOf(cache_.find(key));
}

void Statuses::forEach(const std::function<void(const run::State&)>& visit) const {
  for (const HealthCheck& check : cache_.all()) {
    if (check.state) visit(*check.state);
  }
}

bool Statuses::hasPlaceFor(const kube::Key& key, const std::string& ownerUid) const {
  const HealthCheck* check = cache_.find(key);
  return check != nullptr && (ownerUid.empty() || ownerUid == check->meta.uid);
}

Handle Statuses::onChange(Listener listener) {
  return cache_.onChange([tell = std::move(listener)](const HealthCheck* before, const HealthCheck* now) {
    if (stateOf(before) != nullptr || stateOf(now) != nullptr) tell(stateOf(before), stateOf(now));
  });
}

Handle Statuses::reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) {
  return cache_.reread(key, priority, std::move(done));
}

Handle Statuses::write(const run::State& state, kube::Priority priority, kube::OnReply done) {
  const kube::Key& key = state.meta.key;
  const HealthCheck* check = cache_.find(key);
  if (check == nullptr) {
    return api_.loop().after(0s, [tell = std::move(done)] { tell({.status = 404, .message = "it was deleted"}); });
  }
  // A first state was decided on in this turn of the loop, so on the object as we hold it.
  const kube::Version version = state.meta.version != 0 ? state.meta.version : check->meta.version;
  return cache_.write(key,
                      {.method = "PATCH",
                       .path = kResource.path(key) + "/status",
                       .body = writeStatus(state, version, check->keepsRecord),
                       .priority = priority},
                      [this, tell = std::move(done)](const kube::Reply& reply) {
                        // While we may not store results, no check can be heard.
                        if (reply.forbidden()) api_.noteOutage();
                        tell(reply);
                      });
}

}  // namespace kh::healthcheck
