#pragma once

#include <string>

#include "status/snapshot.h"

namespace kh::web {

/// `/json`: every kind, in the form of v3's status page.
std::string drawV3Page(const status::Snapshot& snapshot);

}  // namespace kh::web
