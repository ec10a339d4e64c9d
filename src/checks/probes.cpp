#include <deque>

#include "base/async/blocking_steps.h"
#include "checks/curl/catalog.h"
#include "checks/probes/probe.h"

namespace kh::checks {
namespace {

std::string readSource(const Variables& variables) {
  if (variables.has("PROBES") == variables.has("PROBES_FILE"))
    throw Failure("set one of the variables PROBES and PROBES_FILE");
  if (variables.has("PROBES")) return variables.verbatim("PROBES");
  Expected<std::string> text = readFile(variables.text("PROBES_FILE"), probes::kLargestFile);
  if (!text) throw Failure("PROBES_FILE: " + text.error());
  return std::move(*text);
}

}  // namespace

void checkProbes(ProbeContext& context) {
  const probes::File file = probes::readFile(readSource(context.variables));
  const std::string source = context.variables.text("PROBES_FILE", "PROBES");
  for (const auto& [line, message] : file.mistakes)
    context.fail(join({source, line > 0 ? ", line " + std::to_string(line) : "", ": ", message}, ""));
  if (!file.mistakes.empty()) return;

  const MonoTime start = std::chrono::steady_clock::now();
  context.transfers.caStore().trustCluster();
  std::deque<probes::Probe> all;
  for (const probes::Target& target : file.targets)
    all.emplace_back(file, target, context.variables, context.transfers);
  context.transfers.run();

  std::size_t failed = 0;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const std::string error = all[index].error();
    context.addTarget(file.targets[index].name, error.empty(), all[index].numbers());
    if (error.empty()) continue;
    // The log has every error, and a report only the first hundred.
    Findings::say(error);
    context.fail(error);
    ++failed;
  }
  Findings::say(std::to_string(all.size() - failed) + " of " + std::to_string(all.size()) + " targets passed");
  context.measure("duration_seconds", roundedSeconds(std::chrono::steady_clock::now() - start));
  context.measure("targets_tried", static_cast<double>(all.size()));
  context.measure("targets_failed", static_cast<double>(failed));
}

}  // namespace kh::checks
