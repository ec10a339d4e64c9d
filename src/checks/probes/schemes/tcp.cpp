#include "base/async/blocking_steps.h"
#include "checks/probes/scheme.h"
#include "checks/support/socket.h"

namespace kh::checks::probes {
namespace {

constexpr const char* kUnproven = "cannot tell whether it is unreachable: ";

curl::Request connectionOf(const StepRun& run) {
  const Step& step = run.step;
  return {.depth = curl::Depth::Connect, .url = run.url, .timeout = step.timeout, .closesAtOnce = step.closesAtOnce};
}

void expectNoConnection(const StepRun& run, const curl::Tally& lookup) {
  run.transfers.fetch(connectionOf(run), nullptr, [run, tally = lookup](const curl::Answer& answer) mutable {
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

curl::ParsedUrl readTcpUrl(const std::string& url) {
  const auto parsed = readHostUrl(url);
  if (!parsed || !parsed->namesPort()) throw Failure("the url must be tcp://HOST:PORT");
  return *parsed;
}

void probeTcp(const StepRun& run) {
  run.transfers.fetch(connectionOf(run), nullptr, [run](const curl::Answer& answer) {
    std::string problem = answer.failure.empty() ? "" : failedTransfer("a connection", answer.failure);
    if (answer.failure == kDroppedAtOnce) problem += "; if the server itself does that, set closesAtOnce";
    run.done({.problem = problem, .tally = answer.tally});
  });
}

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
