#include <algorithm>

#include "base/async/blocking_steps.h"
#include "checks/probes/scheme.h"

namespace kh::checks::probes {
namespace {

std::string judgeLookup(const StepRun& run, const std::string& wanted, const Lookup& lookup) {
  if (lookup.addresses.empty()) return mismatch("an address", "none: " + lookup.failure);
  if (wanted.empty() || std::ranges::count(lookup.addresses, wanted) > 0) return {};
  const std::string came = join(lookup.addresses, ", ");
  return mismatch("the address " + run.step.expect.contains, run.values.mayShow(came, run.names) ? came : "others");
}

}  // namespace

curl::ParsedUrl readDnsUrl(const std::string& url) {
  const auto parsed = readHostUrl(url);
  if (!parsed || parsed->namesPort()) throw Failure("the url must be dns://NAME");
  if (isAddress(parsed->host())) throw Failure("the url must be dns://NAME, as no resolver is asked for an address");
  return *parsed;
}

void probeDns(const StepRun& run) {
  // An inherited `contains` is meant for bodies.
  const Expectation& expect = run.step.expect;
  const std::string wanted = expect.ownKeys.contains("contains") ? run.values.inText(expect.contains) : "";
  run.transfers.lookUp(run.url.host(), run.step.timeout, [run, wanted](const Lookup& lookup) {
    run.done({.problem = judgeLookup(run, wanted, lookup), .tally = {.total = lookup.took, .lookup = lookup.took}});
  });
}

}  // namespace kh::checks::probes
