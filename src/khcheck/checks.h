#pragma once

#include "base/async/expiring_map.h"
#include "config/settings.h"
#include "run/model/check_source.h"

namespace kh::khcheck {

inline constexpr kube::Resource kResource = run::namesOf(run::Kind::KhCheck).resource;

/// The KuberhealthyChecks.
class Checks final : public run::CachedSource {
 public:
  Checks(kube::Api& api, const config::Settings& settings);

 private:
  ExpiringMap<kube::Key> deleted_;
  Handle deletions_;
};

}  // namespace kh::khcheck
