#pragma once

#include "run/model/state.h"

namespace kh::web {

/// `/api/history`. `stored` may be null, or that of an earlier check of the same name, whose history is inherited.
std::string drawHistory(const run::State* stored, WallTime now);

}  // namespace kh::web
