#pragma once

#include <string>
#include <vector>

#include "base/format/text.h"
#include "config/settings.h"
#include "run/model/check.h"

namespace kh::metrics {

/// The serialized labels `check` and `namespace`. `check` is `namespace/name` as in v2 or, for a HealthCheck, the name
/// alone as in v3. Kubernetes allows no character in a name that a label would have to escape.
inline std::string identityLabels(const run::Check& check) {
  const kube::Key& key = check.meta.key;
  return "check=\"" + (check.kind == run::Kind::HealthCheck ? key.name : key.str()) + "\",namespace=\"" + key.ns + '"';
}

/// The `error` label, as v2 writes it.
std::string errorLabel(const std::vector<std::string_view>& errors, std::size_t maxLength);

/// Those of a check's labels that are allowed on its series, under their Prometheus names.
StringMap exportedLabels(const StringMap& labels, const config::MetricsSettings& settings);

}  // namespace kh::metrics
