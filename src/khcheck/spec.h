#pragma once

#include "config/settings.h"
#include "run/model/check.h"

namespace kh::khcheck {

/// How another kind's spec differs from a khcheck's.
struct Variant {
  run::Kind kind = run::Kind::KhCheck;
  Duration defaultTimeout = 5min;
  /// The place of the pod's spec, for a kind that does not have it at `spec.podSpec`.
  std::optional<JsonView> podSpec;
};

/// Unusable values are logged once for each edit. `held` is the check as it was last read, or null.
run::Check readSpec(JsonView object, const run::Check* held, const config::Settings& settings, WallTime now,
                    const Variant& variant = {});

}  // namespace kh::khcheck
