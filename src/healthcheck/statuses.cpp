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

std::shared_ptr<const run::State> Statuses::lastKnown(const kube::Key& key) const {
  const auto check = cache_.share(key);
  return {check, stateOf(check.get())};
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

kube::Call Statuses::requestToWrite(const run::State& state) const {
  const HealthCheck& check = *cache_.find(state.meta.key);
  // A first state was decided on in this turn of the loop, so on the object as we hold it.
  const kube::Version version = state.meta.version != 0 ? state.meta.version : check.meta.version;
  return {.method = "PATCH",
          .path = kResource.path(state.meta.key) + "/status",
          .body = writeStatus(state, version, check.keepsRecord)};
}

}  // namespace kh::healthcheck
