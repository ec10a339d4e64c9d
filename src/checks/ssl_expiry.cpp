#include "base/async/blocking_steps.h"
#include "checks/curl/catalog.h"

namespace kh::checks {

void checkSslExpiry(ProbeContext& context) {
  const Variables& variables = context.variables;
  const std::string peer = joinHostPort(variables.text("DOMAIN_NAME"), variables.port("PORT"));
  const Expected<Link> link = parseLink("https://" + peer);
  if (!link || peer.find_first_of("/@?#") != std::string::npos)
    variables.refuse("DOMAIN_NAME", "a host's name or address, not a URL, and with no port");
  const std::int64_t wanted = variables.integer("DAYS", 0, 36500);
  const bool verifies = !variables.flag("INSECURE");

  context.transfers.trustCluster();
  const curl::Answer answer = context.transfers.await("shaking hands with " + peer,
                                                      {.depth = curl::Depth::Handshake, .link = *link, .timeout = 20s});
  for (const auto& [name, value] : answer.tally.numbers()) context.measure(name, value);
  if (!answer.failure.empty()) throw Failure(peer + " cannot be reached: " + answer.failure);
  if (!answer.tally.certificate) throw Failure(peer + " has no certificate");

  const curl::Certificate& certificate = *answer.tally.certificate;
  const std::string subject = "the certificate of " + peer + " ";
  const std::string finding = subject + certificate.describeExpiry();
  if (certificate.daysLeft() < 0) throw Failure(finding);
  if (verifies && !certificate.problem.empty()) context.fail(subject + "does not verify: " + certificate.problem);
  if (certificate.daysLeft() < wanted) throw Failure(finding + ", in less than " + std::to_string(wanted) + " days");
  Findings::say(finding);
}

}  // namespace kh::checks
