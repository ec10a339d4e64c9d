#pragma once

#include <string>

#include "config/settings.h"
#include "status/snapshot.h"

namespace kh::web {

enum class ErrorLength : std::uint8_t { Start, Whole };

/// `/ui/checks`: all that the web page shows. assets/types.js describes it.
std::string drawUiData(const status::Snapshot& snapshot, config::ApiAccess access, ErrorLength length,
                       bool withMeasurements);

}  // namespace kh::web
