#include "checks/probes/scheme.h"

namespace kh::checks::probes {
namespace {

constexpr const char* kUnproven = "cannot tell whether it is unreachable: ";

void expectNoConnection(const StepRun& run, const curl::Tally& lookup) {
  const curl::Request request{.depth = curl::Depth::Connect,
                              .url = run.url,
                              .timeout = run.step.timeout,
                              .closesAtOnce = run.step.closesAtOnce};
  run.transfers.fetch(request, nullptr, [run, tally = lookup](const curl::Answer& answer) mutable {
    tally.add(answer.tally);
    if (answer.failure.empty()) {
      // A hole that shows only once is still a hole.
      run.done({.problem = mismatch("it to be unreachable", "a connection"), .tally = tally, .mayRetry = false});
    } else {
      run.done({.problem = answer.unreachable ? "" : kUnproven + answer.failure, .tally = tally});
    }
  });
}

}  // namespace

void probeUnreachable(const StepRun& run) {
  // The name is looked up first, as libcurl does not tell a missing name from a resolver that fails.
  run.transfers.lookUp(run.url.host(), run.step.timeout, [run](const Lookup& lookup) {
    const curl::Tally tally{.total = lookup.took, .lookup = lookup.took};
    if (lookup.addresses.empty()) {
      run.done(
          {.problem = lookup.absent ? "" : kUnproven + ("the resolver failed: " + lookup.failure), .tally = tally});
    } else {
      expectNoConnection(run, tally);
    }
  });
}

}  // namespace kh::checks::probes
