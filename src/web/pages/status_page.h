#pragma once

#include <string>

#include "status/snapshot.h"

namespace kh::web {

/// v2's JSON status page.
std::string drawStatusPage(const status::Snapshot& snapshot);

}  // namespace kh::web
