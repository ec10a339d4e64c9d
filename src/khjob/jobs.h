#pragma once

#include "config/settings.h"
#include "run/model/check_source.h"

namespace kh::khjob {

inline constexpr kube::Resource kResource = run::namesOf(run::Kind::KhJob).resource;

/// A khcheck's spec, with a phase and no interval.
run::Check readSpec(JsonView object, const run::Check* held, const config::Settings& settings, WallTime now);

/// The KuberhealthyJobs. A job and a check of one name would share a khstate, so such a job is hidden from find().
class Jobs final : public run::CachedSource {
 public:
  Jobs(kube::Api& api, const config::Settings& settings, run::CachedSource& checks);

  [[nodiscard]] bool ready() const override;
  Handle onChange(std::function<void(const kube::Key&)> listener) override;
  Handle setPhase(const run::Check& job, run::Phase phase, const kube::OnReply& done) override;

  [[nodiscard]] bool isShadowed(const kube::Key& key) const override { return checks_.find(key) != nullptr; }

 private:
  run::CachedSource& checks_;
};

}  // namespace kh::khjob
