#pragma once

#include "healthcheck/health_checks.h"
#include "run/model/state_store.h"

namespace kh::healthcheck {

/// The HealthChecks' statuses, where they keep their claims and results.
class Statuses final : public run::StateStore {
 public:
  Statuses(kube::Api& api, HealthChecks& checks) : StateStore(api.loop()), cache_(checks.cache()) {}

  [[nodiscard]] const kube::Reflector& reflector() const override { return cache_; }
  [[nodiscard]] const run::State* find(const kube::Key& key) const override;
  void forEach(const std::function<void(const run::State&)>& visit) const override;
  [[nodiscard]] std::shared_ptr<const run::State> lastKnown(const kube::Key& key) const override;
  [[nodiscard]] bool hasPlaceFor(const kube::Key& key, const std::string& ownerUid) const override;
  Handle onChange(Listener listener) override;
  Handle reread(const kube::Key& key, kube::Priority priority, kube::OnReply done) override;
  [[nodiscard]] kube::Call requestToWrite(const run::State& state) const override;

 private:
  Handle send(const kube::Key& key, kube::Call call, const kube::OnReply& done) override {
    return cache_.write(key, std::move(call), done);
  }

  kube::Cache<HealthCheck>& cache_;
};

}  // namespace kh::healthcheck
