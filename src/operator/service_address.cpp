#include "operator/service_address.h"

#include <algorithm>
#include <cctype>

#include "config/names.h"

namespace kh {
namespace {

constexpr Duration kBetweenLookUps = 5s;
constexpr Duration kProbeTimeout = 3s;
constexpr int kMostFailedProbes = 2;

std::string variableOf(std::string service) {
  for (char& character : service) character = character == '-' ? '_' : static_cast<char>(std::toupper(character));
  return service + "_SERVICE_HOST";
}

}  // namespace

ServiceAddress::ServiceAddress(Parts parts, std::function<void(const std::string&, const Addresses&)> changed)
    : parts_(std::move(parts)), changed_(std::move(changed)) {
  const Expected<Link> link = parseLink(parts_.settings.reportingUrl);
  const std::vector<std::string> labels = splitList(lowerCase(link ? link->server.host : ""), '.');
  const bool ownNamespace = labels.size() >= 2 && labels[1] == parts_.settings.podNamespace;
  // Any other name may stand for addresses that come and go.
  if (labels.size() > 2 ? labels[2] != "svc" : !ownNamespace) return;
  server_ = link->server;
  // As `hostAliases` demands it: with no capitals, and no final dot.
  alias_ = join(labels, ".");
  if (!config::isObjectName(alias_)) return;
  if (const auto address = ownNamespace ? parts_.environment(variableOf(labels[0])) : std::nullopt) {
    lastKnown_ = {*address};
    publish(lastKnown_);
  }
  step_ = parts_.loop.after(0s, [this] { refresh(); });
}

void ServiceAddress::refresh() {
  const auto lookUp = [resolve = parts_.lookUp, host = server_.host, wanted = parts_.settings.reportingHostAlias] {
    return wanted ? resolve(host) : Addresses();
  };
  step_ = inBackground(parts_.loop, lookUp, [this](Addresses found) {
    if (found.empty() && !lastKnown_.empty() && parts_.settings.reportingHostAlias) {
      probe();
      return;
    }
    std::ranges::sort(found);
    if (!found.empty()) lastKnown_ = found;
    failedProbes_ = 0;
    publish(found);
    step_ = parts_.loop.after(kBetweenLookUps, [this] { refresh(); });
  });
}

void ServiceAddress::probe() {
  client_ =
      parts_.makeClient({.url = (server_.tls ? "https://" : "http://") + joinHostPort(lastKnown_.front(), server_.port),
                         .skipTlsVerification = true});
  step_ = client_->send({.target = "/healthz", .timeout = kProbeTimeout}, [this](const HttpResponse& response) {
    failedProbes_ = response.ok() ? 0 : std::min(failedProbes_ + 1, kMostFailedProbes);
    publish(failedProbes_ < kMostFailedProbes ? lastKnown_ : Addresses());
    step_ = parts_.loop.after(kBetweenLookUps, [this] { refresh(); });
  });
}

void ServiceAddress::publish(const Addresses& addresses) {
  if (std::exchange(published_, addresses) != addresses) changed_(alias_, addresses);
}

}  // namespace kh
