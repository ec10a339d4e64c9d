#pragma once

#include <string>

#include "config/settings.h"
#include "khstate/snapshot.h"

namespace kh::web {

/// `/ui/checks`: all that the web page shows. assets/types.js describes it.
std::string drawUiData(const khstate::Snapshot& snapshot, config::ApiAccess access);

}  // namespace kh::web
