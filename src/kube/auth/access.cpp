#include "kube/auth/access.h"

#include <filesystem>
#include <utility>

#include "http/client/proxy.h"
#include "kube/auth/authenticated_client.h"
#include "kube/auth/kubeconfig.h"

namespace kh::kube {
namespace {

constexpr std::size_t kLargestFileBytes = std::size_t{8} << 20U;

/// A file that cannot be examined counts as present, so that reading it says what is wrong.
bool isMissing(const std::string& path) {
  std::error_code failure;
  return !std::filesystem::exists(path, failure) && !failure;
}

/// `what` names the file's purpose in an error.
Expected<std::string> loadPem(const PemSource& source, const std::string& what) {
  if (!source.given()) return std::string();
  auto pem = source.data.empty() ? readFile(source.path, kLargestFileBytes) : source.data;
  if (!pem) return Error{what + ": " + pem.error()};
  if (pem->find("-----BEGIN ") != std::string::npos) return pem;
  return Error{what + (source.data.empty() ? ' ' + quote(source.path) : "-data") + " is not in PEM format"};
}

Expected<Credentials> readCredentials(const KubeUser& user) {
  const auto certificate = loadPem(user.certificate, "client-certificate");
  if (!certificate) return Error{certificate.error()};
  const auto key = loadPem(user.key, "client-key");
  if (!key) return Error{key.error()};
  const auto token = user.tokenFile.empty() ? user.authorization : bearerFromFile(user.tokenFile);
  if (!token && user.authorization.empty()) return Error{token.error()};
  return Credentials{
      .authorization = token ? *token : user.authorization, .certificatePem = *certificate, .keyPem = *key};
}

Expected<CredentialSource> credentialsOf(Loop& loop, const KubeUser& user, const Endpoint& endpoint) {
  if (user.exec) return throttled(loop, execCredentials(loop, *user.exec, endpoint));
  return rereadCredentials(loop, [user] { return readCredentials(user); });
}

std::string describe(const KubeUser& user) {
  if (user.exec) return "the credential plugin " + quote(user.exec->command.program);
  if (!user.tokenFile.empty()) return "the token in " + quote(user.tokenFile);
  if (user.certificate.given()) return "a client certificate";
  if (user.authorization.empty()) return "no credentials";
  return user.authorization.starts_with("Basic ") ? "a password" : "a token";
}

/// `origin` says where the context came from.
Expected<Access> connect(Loop& loop, const HttpClientFactory& makeClient, const KubeContext& context,
                         const std::string& origin) {
  const KubeCluster& cluster = context.cluster;
  const auto authority = loadPem(cluster.authority, "certificate-authority");
  if (!authority) return Error{origin + ": " + authority.error()};
  const bool secure = cluster.server.tls;
  Endpoint endpoint{.url = cluster.server.withoutAccount(),
                    .caPem = *authority,
                    .tlsServerName = cluster.tlsServerName,
                    .skipTlsVerification = cluster.skipTlsVerification,
                    .proxyUrl = cluster.proxyUrl};
  // Like kubectl, never send credentials in the clear.
  auto source = credentialsOf(loop, secure ? context.user : KubeUser(), endpoint);
  if (!source) return Error{origin + ": " + source.error()};

  std::string description = endpoint.url + " from " + origin;
  description += secure ? ", with " + describe(context.user) : ", with no credentials as it is not https";
  if (const auto proxy = parseUrl(cluster.proxyUrl)) description += ", through the proxy " + proxy->authority;
  if (cluster.skipTlsVerification) description += ", without verifying its certificate";
  const std::string authorityFile = cluster.authority.data.empty() ? cluster.authority.path : "";
  return Access{makeAuthenticatedClient(loop, makeClient, std::move(endpoint), std::move(*source), authorityFile),
                description, context.ns, secure && context.user.exec ? context.user.exec->command.timeout : 0s};
}

Expected<KubeContext> serviceAccountContext(const std::string& host, const std::string& port,
                                            const std::string& directory) {
  const auto server = parseUrl("https://" + joinHostPort(host, std::nullopt) + ':' + port);
  if (!server || !server->path.empty() || !server->user.empty()) {
    return Error{"KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT do not make an address: " + quote(host) + ", " +
                 quote(port)};
  }
  KubeContext context{.cluster = {.server = *server, .authority = {.path = directory + "/ca.crt"}},
                      .user = {.tokenFile = directory + "/token"}};
  if (const auto ns = readFile(directory + "/namespace", kLargestFileBytes)) context.ns = trim(*ns);
  return context;
}

Expected<Access> fromKubeconfig(Loop& loop, const HttpClientFactory& makeClient, const std::vector<std::string>& paths,
                                const Environment& environment) {
  std::vector<KubeconfigFile> files;
  for (const std::string& path : paths) {
    auto text = readFile(path, kLargestFileBytes);
    if (!text) return Error{"kubeconfig: " + text.error()};
    files.push_back({path, std::move(*text)});
  }
  auto context = parseKubeconfig(files);
  if (!context) return Error{context.error()};
  const std::string origin = "context " + quote(context->name) + " of kubeconfig " + quote(join(paths, ":"));
  const auto proxy = chooseProxy(context->cluster.server, context->cluster.proxyUrl, environment);
  if (!proxy) return Error{origin + ": " + proxy.error()};
  context->cluster.proxyUrl = *proxy;
  return connect(loop, makeClient, *context, origin);
}

/// A source of credentials that the user named is never skipped, as the next source could be another cluster's.
Expected<std::vector<std::string>> kubeconfigPaths(const AccessOptions& options, const std::string& whyNotInCluster) {
  if (const auto list = options.environment("KUBECONFIG")) {
    std::vector<std::string> paths = splitList(*list, ':');
    std::erase_if(paths, isMissing);
    if (paths.empty()) return Error{"no file in KUBECONFIG exists: " + quote(*list)};
    return paths;
  }
  if (!options.kubeconfigSetting.empty()) return std::vector{options.kubeconfigSetting};
  const auto home = options.environment("HOME");
  if (home && !isMissing(*home + "/.kube/config")) return std::vector{*home + "/.kube/config"};
  return Error{"found no cluster: " + whyNotInCluster +
               ", and there is no ~/.kube/config; name a kubeconfig with --kubeconfig or KUBECONFIG"};
}

}  // namespace

Expected<Access> findAccess(Loop& loop, const HttpClientFactory& makeClient, const AccessOptions& options) {
  const Environment& environment = options.environment;
  if (!options.kubeconfigFlag.empty()) return fromKubeconfig(loop, makeClient, {options.kubeconfigFlag}, environment);

  const auto host = environment("KUBERNETES_SERVICE_HOST");
  const auto port = environment("KUBERNETES_SERVICE_PORT");
  const bool inPod = host && port;
  if (inPod && !isMissing(options.serviceAccountDirectory + "/token")) {
    const auto context = serviceAccountContext(*host, *port, options.serviceAccountDirectory);
    if (!context) return Error{context.error()};
    return connect(loop, makeClient, *context, "the pod's service account");
  }
  const auto paths =
      kubeconfigPaths(options, inPod ? "this pod has no service account token (see automountServiceAccountToken)"
                                     : "this is not a pod");
  if (!paths) return Error{paths.error()};
  return fromKubeconfig(loop, makeClient, *paths, environment);
}

}  // namespace kh::kube
