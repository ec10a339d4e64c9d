#pragma once

#include "base/async/expiring_map.h"
#include "kube/cache/cache.h"
#include "run/model/state_store.h"

namespace kh::khstate {

inline constexpr kube::Resource kResource{.root = "/apis/comcast.github.io/v1", .plural = "khstates"};

/// The KuberhealthyStates, where khchecks and khjobs keep their claims and results.
class States final : public run::StateStore {
 public:
  /// An empty namespace is all of them.
  States(kube::Api& api, const std::string& ns);

  [[nodiscard]] const kube::Reflector& reflector() const override { return cache_; }
  [[nodiscard]] const run::State* find(const kube::Key& key) const override { return cache_.find(key); }
  void forEach(const std::function<void(const run::State&)>& visit) const override;
  [[nodiscard]] std::shared_ptr<const run::State> lastKnown(const kube::Key& key) const override;
  Handle onChange(Listener listener) override { return cache_.onChange(std::move(listener)); }
  Handle reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) override;
  [[nodiscard]] kube::Call requestToWrite(const run::State& state) const override;

  kube::Cache<run::State>& cache() { return cache_; }
  [[nodiscard]] const kube::Cache<run::State>& cache() const { return cache_; }

 private:
  Handle send(const kube::Key& key, kube::Call call, const kube::OnReply& done) override {
    return cache_.write(key, std::move(call), done);
  }

  kube::Cache<run::State> cache_;
  ExpiringMap<kube::Key, run::State> lost_;
  Handle losses_;
};

}  // namespace kh::khstate
