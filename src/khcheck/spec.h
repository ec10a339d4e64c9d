#pragma once

#include "config/settings.h"
#include "run/model/check.h"

namespace kh::khcheck {

/// How another kind's spec differs from a khcheck's.
struct Variant {
  run::Kind kind = run::Kind::KhCheck;
  Duration defaultTimeout = 5min;
  /// Where it is not `spec.podSpec`.
  std::optional<JsonView> podSpec;
};

/// It logs what it cannot use, once for each edit: `held` is the last reading, or null.
run::Check readSpec(JsonView object, const run::Check* held, const config::Settings& settings, WallTime now,
                    const Variant& variant = {});

}  // namespace kh::khcheck
