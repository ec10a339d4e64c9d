#pragma once

#include <optional>
#include <string>

#include "run/model/state.h"

/// A HealthCheck's status is v3's, and holds the result. All else is in the record: in `status.record` or, as v3's CRD
/// drops that field, at the end of `status.additionalMetadata`.
namespace kh::healthcheck {

/// Returns nothing for a HealthCheck whose status is empty.
std::optional<run::State> readStatus(JsonView object);
/// The merge patch for the status subresource, which holds only while the object is at `version`.
/// `keepsRecord` is whether the CRD is known to have `status.record`.
std::string writeStatus(const run::State& state, kube::Version version, bool keepsRecord);

}  // namespace kh::healthcheck
