#include <map>

#include "checks/catalog.h"
#include "checks/support/network.h"

namespace kh::checks {
namespace {

constexpr kube::Resource kEndpoints{.root = "/api/v1", .plural = "endpoints"};

std::string readName(const Variables& variables) {
  std::string name = variables.text("HOSTNAME");
  // A container gets this variable whether or not its manifest sets it, and its own name always resolves.
  if (name == hostName()) {
    throw Failure("the variable HOSTNAME is not set to a name to look up: it is this machine's own, " + name);
  }
  return name;
}

std::int64_t dnsPort(JsonView subset) {
  const JsonView udp = kube::findBy(subset["ports"], "protocol", "UDP");
  return udp ? udp["port"].integer() : 53;
}

/// By `address:port`, what to call each. As in v2, the selector is matched against the labels of Services' Endpoints.
std::map<std::string, std::string> findServers(Context& context, const std::string& selector) {
  std::map<std::string, std::string> servers;
  const std::string ns = context.variables.text("NAMESPACE", "");
  context.cluster().forEach({.resource = kEndpoints, .ns = ns, .labelSelector = selector}, [&](JsonView endpoints) {
    for (const JsonView subset : endpoints["subsets"].items()) {
      for (const JsonView address : subset["addresses"].items()) {
        const std::string server = joinHostPort(address["ip"].text(), dnsPort(subset));
        const std::string& pod = address["targetRef"]["name"].text();
        servers[server] = pod.empty() ? "the DNS server " + server : join({"the DNS pod", pod, "at", server}, " ");
      }
    }
  });
  if (servers.empty()) {
    throw Failure("no ready DNS pod is behind a Service that matches DNS_POD_SELECTOR " + quote(selector) +
                  (ns.empty() ? "" : " in the namespace " + ns));
  }
  return servers;
}

void lookUp(Context& context, const std::string& name, const std::string& server, const std::string& where) {
  const MonoTime start = context.steps.loop().mono();
  const auto addresses = resolve(context.steps, name, server);
  const double count = addresses ? static_cast<double>(addresses->size()) : 0;
  if (server.empty()) {
    context.measure("addresses", count);
  } else {
    context.addTarget(
        server, count > 0,
        {{"addresses", count}, {"duration_seconds", roundedSeconds(context.steps.loop().mono() - start)}});
  }
  if (addresses) {
    Context::say(name + " is " + join(*addresses, ", ") + where);
  } else {
    context.fail(name + " does not resolve" + where + ": " + addresses.error());
  }
}

}  // namespace

void checkDns(Context& context) {
  const std::string name = readName(context.variables);
  const std::string selector = context.variables.text("DNS_POD_SELECTOR", "");
  if (selector.empty()) {
    lookUp(context, name, "", "");
    return;
  }
  for (const auto& [server, title] : findServers(context, selector)) lookUp(context, name, server, " on " + title);
}

}  // namespace kh::checks
