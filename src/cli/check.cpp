#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "checks/catalog.h"
#include "cli/commands.h"
#include "cli/post.h"
#include "cli/probe_program.h"
#include "http/client/tls.h"

namespace kh::cli {
namespace {

[[noreturn]] void becomeProbeProgram(const std::string& name) {
  const std::string program = probeProgram();
  setenv(kAuthorityFileVariable, hiddenAuthorityFile().value_or("").c_str(), 1);
  execl(program.c_str(), program.c_str(), name.c_str(), nullptr);
  throw Failure("this check needs " + program +
                ", which comes with this program: " + std::generic_category().message(errno));
}

}  // namespace

int check(const std::string& name) {
  const auto perform = std::ranges::find(checks::kCatalog, name, &checks::BuiltIn::name)->perform;
  if (perform == nullptr) becomeProbeProgram(name);
  checks::Context context(processEnvironment());
  context.perform(perform, checks::timeToWork(context.variables));
  if (!context.steps.wasSignalled())
    return checks::conclude(context.variables, context.report(), postOn(context.steps));
  // A check that was told to stop has learnt nothing about the cluster.
  checks::printVerdict(context.report());
  return kFailed;
}

}  // namespace kh::cli
