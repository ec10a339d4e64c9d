#pragma once

#include <string>

#include "base/format/json.h"

namespace kh::checks {

bool isReady(JsonView pod);
/// Why a pod is not running or not ready, as far as its status tells. It may be empty.
std::string describeTrouble(JsonView pod);
/// The containers' statuses, those of init containers first.
std::vector<JsonView> containerStatuses(JsonView pod);

}  // namespace kh::checks
