#pragma once

#include "config/settings.h"
#include "run/cached_source.h"

namespace kh::khcheck {

inline constexpr kube::Resource kResource{.root = "/apis/comcast.github.io/v1", .plural = "khchecks"};

/// The KuberhealthyChecks.
class Checks final : public run::CachedSource {
 public:
  Checks(kube::Api& api, const config::Settings& settings);
};

}  // namespace kh::khcheck
