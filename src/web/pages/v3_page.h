#pragma once

#include "base/format/lazy_text.h"
#include "status/snapshot.h"

namespace kh::web {

/// `/json`: every kind, in the form of v3's status page.
LazyText drawV3Page(const status::Snapshot& snapshot);

}  // namespace kh::web
