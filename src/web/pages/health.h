#pragma once

#include <string>

#include "status/snapshot.h"

namespace kh::web {

/// `/api/health`, for the checks that the filter chose: the status code, and the body that goes with it.
int healthCode(const status::Snapshot& snapshot, const status::Filter& filter);
std::string drawHealth(const status::Snapshot& snapshot, const status::Filter& filter);

}  // namespace kh::web
