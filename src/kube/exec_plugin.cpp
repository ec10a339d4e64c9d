#include "kube/exec_plugin.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace kh::kube {
namespace {

using nlohmann::json;

std::string execInfo(const ExecPlugin& plugin, const Endpoint& endpoint) {
  json info = {{"apiVersion", plugin.apiVersion}, {"kind", "ExecCredential"}, {"spec", {{"interactive", false}}}};
  if (plugin.provideClusterInfo) {
    json& cluster = info["spec"]["cluster"];
    cluster["server"] = endpoint.url;
    if (!endpoint.caPem.empty()) cluster["certificate-authority-data"] = base64Encode(endpoint.caPem);
    if (!endpoint.tlsServerName.empty()) cluster["tls-server-name"] = endpoint.tlsServerName;
    if (endpoint.skipTlsVerification) cluster["insecure-skip-tls-verify"] = true;
    if (!endpoint.proxyUrl.empty()) cluster["proxy-url"] = endpoint.proxyUrl;
    if (plugin.clusterConfig) cluster["config"] = json::parse(yaml::toJson(*plugin.clusterConfig));
  }
  return info.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string textAt(const json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

Expected<Credentials> credentialsIn(const json& status) {
  Credentials credentials{.certificatePem = textAt(status, "clientCertificateData"),
                          .keyPem = textAt(status, "clientKeyData")};
  if (credentials.certificatePem.empty() != credentials.keyPem.empty()) {
    return Error{"it has only one of clientCertificateData and clientKeyData"};
  }
  if (const std::string token = textAt(status, "token"); !token.empty()) {
    const auto header = bearer(token, "its status");
    if (!header) return Error{header.error()};
    credentials.authorization = *header;
  } else if (credentials.keyPem.empty()) {
    return Error{"it has neither a token nor a client certificate"};
  }
  if (const std::string expiry = textAt(status, "expirationTimestamp"); !expiry.empty()) {
    credentials.expiresAt = parseTime(expiry);
    if (!credentials.expiresAt) return Error{"its expirationTimestamp is not an RFC 3339 time"};
    // Go writes this for a time that was never set.
    if (expiry == "0001-01-01T00:00:00Z") credentials.expiresAt.reset();
  }
  return credentials;
}

Expected<Credentials> interpret(const ExecPlugin& plugin, const CommandResult& result) {
  const std::string subject = "the credential plugin " + quote(plugin.command.program) + ' ';
  if (result.end == CommandResult::End::Succeeded) {
    auto credentials = parseExecCredential(result.output, plugin.apiVersion);
    if (!credentials) return Error{subject + "gave an unusable answer: " + credentials.error()};
    return credentials;
  }
  constexpr std::size_t longestDetail = 1024;
  std::string_view detail = trim(result.errorOutput);
  if (result.end == CommandResult::End::NotFound) {
    detail = isBlank(plugin.installHint) ? "install it, or add its folder to PATH" : trim(plugin.installHint);
  }
  std::string message = subject + result.failure;
  if (!detail.empty()) message += ": " + join(splitList(validUtf8(cutUtf8(detail, longestDetail)), '\n'), " ");
  return Error{message};
}

}  // namespace

Expected<Credentials> parseExecCredential(std::string_view output, std::string_view apiVersion) {
  const json answer = json::parse(output, nullptr, false);
  if (!answer.is_object()) return Error{"it is not a JSON object"};
  if (textAt(answer, "kind") != "ExecCredential") return Error{"its kind is not ExecCredential"};
  if (textAt(answer, "apiVersion") != apiVersion) {
    return Error{"its apiVersion is not the kubeconfig's, " + std::string(apiVersion)};
  }
  const auto status = answer.find("status");
  if (status == answer.end()) return Error{"it has no status"};
  return credentialsIn(*status);
}

CredentialSource execCredentials(Loop& loop, ExecPlugin plugin, const Endpoint& cluster) {
  plugin.command.variables["KUBERNETES_EXEC_INFO"] = execInfo(plugin, cluster);
  return [&loop, plugin = std::move(plugin)](OnCredentials done) {
    return runCommand(loop, plugin.command, [plugin, done = std::move(done)](const CommandResult& result) {
      done(interpret(plugin, result));
    });
  };
}

}  // namespace kh::kube
