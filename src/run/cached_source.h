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
  [[nodiscard]] const Workload* find(const kube::Key& key) const override {
    return isShadowed(key) ? nullptr : cache_.find(key);
  }
  [[nodiscard]] std::vector<kube::Key> keys() const override { return cache_.keys(); }
  void forEach(const std::function<void(const Workload&)>& visit) const override {
    for (const Workload& workload : cache_.all()) {
      if (!isShadowed(workload.meta.key)) visit(workload);
    }
  }
  [[nodiscard]] std::vector<std::shared_ptr<const Workload>> nextAfter(const kube::Key& key,
                                                                       std::size_t most) const override {
    std::vector<std::shared_ptr<const Workload>> next;
    for (const auto& workload : cache_.sharesAfter(key)) {
      if (next.size() == most) break;
      if (!isShadowed(workload->meta.key)) next.push_back(workload);
    }
    return next;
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

  /// It exists, and must not run.
  [[nodiscard]] virtual bool isShadowed(const kube::Key& /*key*/) const { return false; }

 private:
  kube::Cache<Object> cache_;
};

using CachedSource = CachedSourceOf<Workload>;

}  // namespace kh::run
