#pragma once

#include "base/recent.h"
#include "kube/cache.h"
#include "run/source.h"

namespace kh::khstate {

inline constexpr kube::Resource kResource{.root = "/apis/comcast.github.io/v1", .plural = "khstates"};

/// The KuberhealthyStates, where khchecks and khjobs keep their claims and results.
class States final : public run::Store {
 public:
  /// An empty namespace is all of them.
  States(kube::Api& api, const std::string& ns);

  [[nodiscard]] bool ready() const override { return cache_.filled(); }
  [[nodiscard]] const run::State* find(const kube::Key& key) const override { return cache_.find(key); }
  void forEach(const std::function<void(const run::State&)>& visit) const override;
  [[nodiscard]] bool unavailable() const override { return cache_.settled() && !cache_.filled(); }
  [[nodiscard]] bool current() const override { return ready() && cache_.problem().empty(); }
  [[nodiscard]] bool justLost(const kube::Key& key) const override { return lost_.contains(key); }
  Handle onChange(Listener listener) override { return cache_.onChange(std::move(listener)); }
  Handle reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) override;
  Handle write(const run::State& state, kube::Priority priority, kube::OnReply done) override;

  kube::Cache<run::State>& cache() { return cache_; }
  [[nodiscard]] const kube::Cache<run::State>& cache() const { return cache_; }

 private:
  kube::Api& api_;
  kube::Cache<run::State> cache_;
  Recent<kube::Key> lost_;
  Handle losses_;
};

}  // namespace kh::khstate
