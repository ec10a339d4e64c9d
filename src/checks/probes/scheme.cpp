#include "checks/probes/scheme.h"

#include "base/async/blocking_steps.h"

namespace kh::checks::probes {

const Scheme& Scheme::of(const std::string& url) {
  static const std::vector<std::string> kHttpKeys =
      splitList("method,headers,body,save,insecure,status,contains,json,certificateDays,unreachable");
  static const std::vector<Scheme> kSchemes = {
      {"http://", kHttpKeys, readHttpUrl, probeHttp},
      {"https://", kHttpKeys, readHttpUrl, probeHttp},
      {"tcp://", {"closesAtOnce", "unreachable"}, readTcpUrl, probeTcp},
      {"tls://", {"insecure", "certificateDays", "unreachable"}, readTlsUrl, probeTls},
      {"dns://", {"contains"}, readDnsUrl, probeDns},
  };
  // A value at a URL's start may only be an http or https URL.
  const std::string start = url.starts_with("${") ? "http://" : lowerCase(url);
  std::vector<std::string> prefixes;
  for (const Scheme& scheme : kSchemes) {
    if (start.starts_with(prefixes.emplace_back(scheme.prefix))) return scheme;
  }
  throw Failure("url must be a URL that starts with " + join(prefixes, " or "));
}

std::optional<curl::ParsedUrl> readHostUrl(const std::string& url) {
  const Expected<curl::ParsedUrl> parsed = curl::ParsedUrl::parse("https" + url.substr(url.find("://")));
  if (!parsed || parsed->hasAccount() || parsed->hasPathOrQuery()) return std::nullopt;
  return *parsed;
}

std::string mismatch(const std::string& expected, const std::string& came) {
  return "expected " + expected + ", got " + came;
}

std::string failedTransfer(const std::string& expected, const std::string& failure) {
  return "expected " + expected + (failure.starts_with("no ") ? ", but got " : ", but ") + failure;
}

std::string judgeCertificate(const Step& step, const curl::Certificate& certificate) {
  const std::int64_t wanted = step.expect.certificateDays;
  if (!step.insecure && !certificate.problem.empty() && certificate.daysLeft() >= 0)
    return mismatch("a certificate that verifies", certificate.problem);
  if (certificate.daysLeft() >= wanted || (step.insecure && wanted == 0)) return {};
  return mismatch("a certificate with " + std::to_string(wanted) + " days left or more",
                  "one that " + certificate.describeExpiry());
}

}  // namespace kh::checks::probes
