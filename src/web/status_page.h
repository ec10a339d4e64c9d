#pragma once

#include <string>

#include "khstate/snapshot.h"

namespace kh::web {

/// v2's JSON status page.
std::string drawStatusPage(const khstate::Snapshot& snapshot);

}  // namespace kh::web
