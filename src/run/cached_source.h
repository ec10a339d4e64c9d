#pragma once

#include "kube/cache.h"
#include "run/source.h"

namespace kh::run {

/// A Source that follows one resource by watch.
class CachedSource : public Source {
 public:
  CachedSource(kube::Api& api, kube::Selection selection, kube::Cache<Workload>::Parse parse)
      : cache_(api, std::move(selection), std::move(parse)) {}

  [[nodiscard]] bool ready() const override { return cache_.filled(); }
  [[nodiscard]] const Workload* find(const kube::Key& key) const override { return cache_.find(key); }
  [[nodiscard]] std::vector<kube::Key> keys() const override { return cache_.keys(); }
  void forEach(const std::function<void(const Workload&)>& visit) const override;
  kube::Reflector& reflector() override { return cache_; }
  Handle onChange(std::function<void(const kube::Key&)> listener) override;
  Handle reread(const kube::Key& key, kube::OnReply done) override;

  kube::Cache<Workload>& cache() { return cache_; }
  [[nodiscard]] const kube::Cache<Workload>& cache() const { return cache_; }

 private:
  kube::Cache<Workload> cache_;
};

}  // namespace kh::run
