#pragma once

#include <optional>
#include <vector>

#include "config/settings.h"
#include "run/model/check_source.h"
#include "run/model/state.h"

namespace kh::healthcheck {

inline constexpr kube::Resource kResource = run::namesOf(run::Kind::HealthCheck).resource;

/// A khcheck's spec, with a whole pod template and `singleRunOnly`.
run::Check readSpec(JsonView object, const run::Check* held, const config::Settings& settings, WallTime now);

/// One object holds both the spec and the state.
struct HealthCheck : run::Check {
  std::optional<run::State> state;
  /// The cluster's CRD keeps the field `status.record`.
  bool keepsRecord = false;
  /// A hash of the labels and annotations. If it and the generation are unchanged, only the status has changed.
  std::size_t marking = 0;
  /// The finalizers are read only while the HealthCheck is being deleted.
  std::vector<std::string> finalizers;
};

/// v3's HealthChecks. Most clusters have none, or do not let us read them, and that is no fault unless the
/// settings expect them.
class HealthChecks final : public run::CachedSourceOf<HealthCheck> {
 public:
  HealthChecks(kube::Api& api, const config::Settings& settings);
};

/// The reporting URL with v3's path in place of v2's. Any other path stays, as each route takes every kind's reports.
std::string reportingUrl(std::string url);

}  // namespace kh::healthcheck
