#pragma once

#include <string>

#include "config/load.h"

namespace kh {

/// Runs the operator until a signal ends it. Returns the exit code.
int runOperator(config::Flags flags, const std::string& version);

}  // namespace kh
