#pragma once

#include <string>

#include "khstate/snapshot.h"

namespace kh::web {

/// `/json`: every kind, in the form of v3's status page.
std::string drawV3Page(const khstate::Snapshot& snapshot);

}  // namespace kh::web
