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
  Recent<kube::Key, run::State> lost_;
  Handle losses_;
};

}  // namespace kh::khstate
