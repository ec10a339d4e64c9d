#include <algorithm>

#include "checks/catalog.h"
#include "checks/support/reporting.h"
#include "cli/commands.h"

namespace kh::cli {

int check(const std::string& name) {
  constexpr Duration kLongestReportReserve = 5s;
  checks::Context context(processEnvironment());
  const Duration time = checks::timeToDeadline(context).value_or(5min);
  const std::vector<std::string> errors =
      context.perform(std::ranges::find(checks::kCatalog, name, &checks::BuiltIn::name)->perform,
                      time - std::clamp<Duration>(time / 5, 0s, kLongestReportReserve));
  if (errors.empty()) printLine(stdout, "OK");
  for (const std::string& error : errors) printLine(stdout, "FAILED: " + printable(error));
  // A check that was told to stop has learnt nothing about the cluster.
  if (context.steps.wasSignalled()) return kFailed;
  if (context.variables.has("KH_REPORTING_URL")) return checks::report(context, errors);
  return errors.empty() ? 0 : kFailed;
}

}  // namespace kh::cli
