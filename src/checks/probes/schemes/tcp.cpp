#include "base/async/blocking_steps.h"
#include "checks/probes/scheme.h"
#include "checks/support/dropped_connection.h"

namespace kh::checks::probes {

curl::ParsedUrl readTcpUrl(const std::string& url) {
  const auto parsed = readHostUrl(url);
  if (!parsed || !parsed->namesPort()) throw Failure("the url must be tcp://HOST:PORT");
  return *parsed;
}

void probeTcp(const StepRun& run) {
  const curl::Request request{.depth = curl::Depth::Connect,
                              .url = run.url,
                              .timeout = run.step.timeout,
                              .closesAtOnce = run.step.closesAtOnce};
  run.transfers.fetch(request, nullptr, [run](const curl::Answer& answer) {
    std::string problem = answer.failure.empty() ? "" : failedTransfer("a connection", answer.failure);
    if (answer.failure == kDroppedAtOnce) problem += "; if the server itself does that, set closesAtOnce";
    run.done({.problem = problem, .tally = answer.tally});
  });
}

}  // namespace kh::checks::probes
