#pragma once

#include <string>

#include "base/async/blocking_steps.h"
#include "checks/support/system_resolver.h"

namespace kh::checks {

/// Resolves a name as any program in this pod would.
Lookup resolve(BlockingSteps& steps, const std::string& name);
/// Resolves a name by the pod's search domains, but asks only the server at `address:port`.
Lookup resolveOn(BlockingSteps& steps, const std::string& name, const std::string& server);

}  // namespace kh::checks
