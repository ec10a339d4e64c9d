#pragma once

#include <string>
#include <vector>

#include "base/format/text.h"
#include "config/settings.h"
#include "run/model/check.h"

namespace kh::metrics {

/// The `check` label: `namespace/name` as in v2 or, for a HealthCheck, the name alone as in v3.
inline std::string checkLabel(const run::Check& check) {
  return check.kind == run::Kind::HealthCheck ? check.meta.key.name : check.meta.key.str();
}

/// The `error` label, as v2 writes it.
std::string errorLabel(const std::vector<std::string_view>& errors, std::size_t maxLength);

/// Those of a check's labels that are allowed on its series, under their Prometheus names.
StringMap exportedLabels(const StringMap& labels, const config::MetricsSettings& settings);

}  // namespace kh::metrics
