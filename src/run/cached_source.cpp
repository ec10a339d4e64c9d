#include "run/cached_source.h"

#include <stdexcept>

namespace kh::run {

Handle CachedSource::onChange(std::function<void(const kube::Key&)> listener) {
  return cache_.onChange([tell = std::move(listener)](const Workload* before, const Workload* now) {
    tell((now != nullptr ? now : before)->meta.key);
  });
}

Handle CachedSource::reread(const kube::Key& key, kube::OnReply done) {
  return cache_.reread(key, kube::Priority::Run, std::move(done));
}

Handle CachedSource::setPhase(const Workload& workload, Phase /*phase*/, kube::OnReply /*done*/) {
  throw std::logic_error(workload.label() + " has no phase");
}

}  // namespace kh::run
