#include "run/cached_source.h"

namespace kh::run {

Handle CachedSource::onChange(std::function<void(const kube::Key&)> listener) {
  return cache_.onChange([tell = std::move(listener)](const Workload* before, const Workload* now) {
    tell((now != nullptr ? now : before)->meta.key);
  });
}

Handle CachedSource::reread(const kube::Key& key, kube::OnReply done) {
  return cache_.reread(key, kube::Priority::Run, std::move(done));
}

void CachedSource::forEach(const std::function<void(const Workload&)>& visit) const {
  for (const Workload& workload : cache_.all()) {
    if (find(workload.meta.key) != nullptr) visit(workload);
  }
}

}  // namespace kh::run
