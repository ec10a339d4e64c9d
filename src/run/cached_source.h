#pragma once

#include <concepts>

#include "kube/cache.h"
#include "run/source.h"

namespace kh::run {

/// A Source that follows one resource by watch.
template <std::derived_from<Workload> Object>
class CachedSourceOf : public Source {
 public:
  CachedSourceOf(kube::Api& api, kube::Selection selection, typename kube::Cache<Object>::Parse parse,
                 kube::Need need = kube::Need::Expected)
      : cache_(api, std::move(selection), std::move(parse), need) {}

  [[nodiscard]] bool ready() const override { return cache_.filled(); }
  [[nodiscard]] const Workload* find(const kube::Key& key) const override { return cache_.find(key); }
  [[nodiscard]] std::vector<kube::Key> keys() const override { return cache_.keys(); }
  void forEach(const std::function<void(const Workload&)>& visit) const override {
    for (const Workload& workload : cache_.all()) visit(workload);
  }
  kube::Reflector& reflector() override { return cache_; }
  Handle onChange(std::function<void(const kube::Key&)> listener) override {
    return cache_.onChange([tell = std::move(listener)](const Object* before, const Object* now) {
      tell((now != nullptr ? now : before)->meta.key);
    });
  }
  Handle reread(const kube::Key& key, kube::OnReply done) override {
    return cache_.reread(key, kube::Priority::Run, std::move(done));
  }

  kube::Cache<Object>& cache() { return cache_; }
  [[nodiscard]] const kube::Cache<Object>& cache() const { return cache_; }

 private:
  kube::Cache<Object> cache_;
};

using CachedSource = CachedSourceOf<Workload>;

}  // namespace kh::run
