#include "kube/auth/exec_plugin.h"

#include <utility>

#include "base/format/json.h"

namespace kh::kube {
namespace {

std::string execInfo(const ExecPlugin& plugin, const Endpoint& endpoint) {
  JsonObject cluster;
  if (!endpoint.caPem.empty()) cluster.text("certificate-authority-data", base64Encode(endpoint.caPem));
  if (plugin.clusterConfig) cluster.raw("config", yaml::toJson(*plugin.clusterConfig));
  if (endpoint.skipTlsVerification) cluster.boolean("insecure-skip-tls-verify", true);
  if (!endpoint.proxyUrl.empty()) cluster.text("proxy-url", endpoint.proxyUrl);
  cluster.text("server", endpoint.url);
  if (!endpoint.tlsServerName.empty()) cluster.text("tls-server-name", endpoint.tlsServerName);
  JsonObject spec;
  if (plugin.provideClusterInfo) spec.object("cluster", cluster);
  spec.boolean("interactive", false);
  return JsonObject().text("apiVersion", plugin.apiVersion).text("kind", "ExecCredential").object("spec", spec).str();
}

Expected<Credentials> credentialsIn(JsonView status) {
  Credentials credentials{.certificatePem = status["clientCertificateData"].text(),
                          .keyPem = status["clientKeyData"].text()};
  if (credentials.certificatePem.empty() != credentials.keyPem.empty()) {
    return Error{"it has only one of clientCertificateData and clientKeyData"};
  }
  if (const std::string& token = status["token"].text(); !token.empty()) {
    const auto header = bearer(token, "its status");
    if (!header) return Error{header.error()};
    credentials.authorization = *header;
  } else if (credentials.keyPem.empty()) {
    return Error{"it has neither a token nor a client certificate"};
  }
  if (const std::string& expiry = status["expirationTimestamp"].text(); !expiry.empty()) {
    credentials.expiresAt = parseTime(expiry);
    if (!credentials.expiresAt) return Error{"its expirationTimestamp is not an RFC 3339 time"};
    // Go writes this date for a time that was never set.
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
  constexpr std::size_t kLongestDetail = 1024;
  std::string_view detail = trim(result.errorOutput);
  if (result.end == CommandResult::End::NotFound) {
    detail = isBlank(plugin.installHint) ? "install it, or add its folder to PATH" : trim(plugin.installHint);
  }
  std::string message = subject + result.failure;
  if (!detail.empty()) message += ": " + join(splitList(validUtf8(cutUtf8(detail, kLongestDetail)), '\n'), " ");
  return Error{message};
}

}  // namespace

Expected<Credentials> parseExecCredential(std::string_view output, std::string_view apiVersion) {
  const JsonDocument document(output);
  const JsonView answer = document.root();
  if (!answer.isObject()) return Error{"it is not a JSON object"};
  if (answer["kind"].text() != "ExecCredential") return Error{"its kind is not ExecCredential"};
  if (answer["apiVersion"].text() != apiVersion) {
    return Error{"its apiVersion is not the kubeconfig's, " + std::string(apiVersion)};
  }
  return answer["status"] ? credentialsIn(answer["status"]) : Error{"it has no status"};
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
