#pragma once

#include <string>
#include <vector>

#include "base/format/text.h"
#include "config/settings.h"

namespace kh::metrics {

/// The `error` label, as v2 writes it.
std::string errorLabel(const std::vector<std::string_view>& errors, std::size_t maxLength);

/// Those of a check's labels that are allowed on its series, under their Prometheus names.
StringMap exportedLabels(const StringMap& labels, const config::MetricsSettings& settings);

}  // namespace kh::metrics
