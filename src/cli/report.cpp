#include <algorithm>

#include "checks/support/reporting.h"
#include "cli/commands.h"

namespace kh::cli {

int report(std::vector<std::string> errors) {
  // A failure must be heard even if the script's message came out empty.
  std::ranges::replace_if(errors, isBlank, "the check failed, and gave an empty message");
  checks::Context context(processEnvironment());
  return checks::report(context, errors);
}

}  // namespace kh::cli
