#pragma once

#include <string>

#include "base/lazy_text.h"
#include "khstate/snapshot.h"

namespace kh::web {

/// `/json`: every kind, in the form of v3's status page.
LazyText drawV3Page(const khstate::Snapshot& snapshot);

}  // namespace kh::web
