#pragma once

#include "config/settings.h"
#include "run/cached_source.h"

namespace kh::khcheck {

inline constexpr kube::Resource kResource = run::namesOf(run::Kind::Check).resource;

/// The KuberhealthyChecks.
class Checks final : public run::CachedSource {
 public:
  Checks(kube::Api& api, const config::Settings& settings);

 private:
  Recent<kube::Key> deleted_;
  Handle deletions_;
};

}  // namespace kh::khcheck
