#include "kube/auth/access.h"
#include "support/catch.h"
#include "support/credentials_rig.h"
#include "support/scratch.h"
#include "support/virtual_loop.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

constexpr const char* pem = "-----BEGIN X-----\n";

}  // namespace

TEST_CASE_METHOD(Rig<VirtualLoop>, "in a pod the token is read again every minute and on a 401") {
  folder.write("account/token", "one\n");
  folder.write("account/ca.crt", pem);
  folder.write("account/namespace", "own\n");
  options.environment = environmentOf({{"KUBERNETES_SERVICE_HOST", "fd00::1"},
                                       {"KUBERNETES_SERVICE_PORT", "443"},
                                       {"HTTPS_PROXY", "http://proxy"},
                                       {"KUBECONFIG", folder.path("none")}});
  const Access access = valueOf(find());
  CHECK(access.defaultNamespace == "own");
  CHECK(get(loop, *access.client).body == "Bearer one");
  CHECK(wire.endpoints.at(0).url == "https://[fd00::1]:443");
  CHECK(wire.endpoints.at(0).caPem == pem);
  CHECK(wire.endpoints.at(0).proxyUrl.empty());

  folder.write("account/token", "two");
  loop.advance(59s);
  CHECK(get(loop, *access.client).body == "Bearer one");
  loop.advance(1s);
  // It does not wait for the file.
  CHECK(get(loop, *access.client).body == "Bearer one");
  CHECK(get(loop, *access.client).body == "Bearer two");

  wire.rejected = "Bearer two";
  CHECK(get(loop, *access.client).status == 401);
  CHECK(wire.requests.size() == 5);
  folder.write("account/token", "three");
  CHECK(get(loop, *access.client).body == "Bearer three");

  folder.write("account/token", "");
  loop.advance(1min);
  CHECK(get(loop, *access.client).body == "Bearer three");
  CHECK(wire.endpoints.size() == 1);
}

TEST_CASE_METHOD(Rig<VirtualLoop>, "a rotated authority is read when a connection fails, and a certificate on a 401") {
  for (const char* file : {"kube/ca", "kube/cert", "kube/key"}) folder.write(file, pem);
  const Access access = valueOf(find(
      kubeconfig("client-certificate: cert, client-key: key", "server: 'https://api', certificate-authority: ca")));
  CHECK(get(loop, *access.client).ok());
  const std::string rotated = std::string(pem) + "-----END X-----\n";
  for (const char* file : {"kube/ca", "kube/cert"}) folder.write(file, rotated);
  wire.rejected = "";
  wire.rejection = GENERATE(0, 401);
  CHECK_FALSE(get(loop, *access.client).ok());
  REQUIRE(wire.endpoints.size() == 2);
  CHECK((wire.rejection == 0 ? wire.endpoints[1].caPem : wire.endpoints[1].clientCertificatePem) == rotated);
}

TEST_CASE_METHOD(Rig<VirtualLoop>, "each source of a kubeconfig overrules those after it") {
  const auto token = [&] { return get(loop, *valueOf(find()).client).body; };
  CHECK_THAT(errorOf(find()), mentions("--kubeconfig"));
  options.environment = environmentOf({{"KUBERNETES_SERVICE_HOST", "h"}, {"KUBERNETES_SERVICE_PORT", "1"}});
  CHECK_THAT(errorOf(find()), mentions("automountServiceAccountToken"));

  folder.write(".kube/config", kubeconfig("token: home"));
  options.environment = environmentOf({{"HOME", folder.path("")}});
  CHECK(token() == "Bearer home");
  options.kubeconfigSetting = folder.write("setting", kubeconfig("token: setting"));
  CHECK(token() == "Bearer setting");
  options.environment = environmentOf({{"KUBECONFIG", folder.path("none")}});
  CHECK_THAT(errorOf(find()), mentions("KUBECONFIG"));

  folder.write("first/token", "first");
  const std::string first = folder.write("first/config", "users: [{name: u, user: {tokenFile: token}}]");
  const std::string second = folder.write("second", kubeconfig("token: second"));
  options.environment = environmentOf({{"KUBECONFIG", folder.path("none") + "::" + first + ':' + second}});
  CHECK(token() == "Bearer first");
  options.kubeconfigFlag = second;
  CHECK(token() == "Bearer second");
}

TEST_CASE_METHOD(Rig<VirtualLoop>, "a kubeconfig's fields reach the endpoint") {
  folder.write("kube/ca", std::string(pem) + "ca");
  folder.write("kube/key", std::string(pem) + "key");
  const Access access =
      valueOf(find(kubeconfig("client-key: key, client-certificate-data: " + base64Encode(pem),
                              "server: 'https://api/k8s/', certificate-authority: ca, tls-server-name: inner, "
                              "proxy-url: 'http://u:secret@proxy:3128'")));
  CHECK(get(loop, *access.client).ok());
  const Endpoint& endpoint = wire.endpoints.at(0);
  CHECK(endpoint.url == "https://api/k8s");
  CHECK(endpoint.caPem.ends_with("ca"));
  CHECK(endpoint.clientKeyPem.ends_with("key"));
  CHECK(endpoint.clientCertificatePem == pem);
  CHECK(endpoint.tlsServerName == "inner");
  CHECK(endpoint.proxyUrl == "http://u:secret@proxy:3128");
  CHECK(access.defaultNamespace == "team");
  CHECK_THAT(access.description, mentions("https://api/k8s") && mentions("proxy:3128") && !mentions("secret"));
}

TEST_CASE_METHOD(Rig<VirtualLoop>, "credentials are sent over https only") {
  const auto header = [&](const std::string& cluster) {
    return get(loop, *valueOf(find(kubeconfig("username: a, password: b", cluster))).client).body;
  };
  CHECK(header("server: api, insecure-skip-tls-verify: true") == "Basic YTpi");
  CHECK(wire.endpoints.at(0).skipTlsVerification);
  CHECK(header("server: 'http://api'").empty());
}

TEST_CASE_METHOD(Rig<VirtualLoop>, "a bad kubeconfig is refused with the cause") {
  const StringMap cases = {
      {"", "no current-context"},
      {"a: [", "YAML"},
      {"secret", "expected a map"},
      {"current-context: x", "no context \"x\""},
      {"current-context: x\ncontexts: y", "must be a list"},
      {kubeconfig("", ""), "server must be"},
      {kubeconfig("", "server: 'https://u:secret@api'"), "user name"},
      {kubeconfig("", "server: a, certificate-authority: none"), "No such file"},
      {kubeconfig("", "server: a, certificate-authority-data: c2VjcmV0"), "PEM"},
      {kubeconfig("", "server: a, certificate-authority: b, insecure-skip-tls-verify: true"), "remove one"},
      {kubeconfig("", "server: a, proxy-url: 'socks5://u:secret@p'"), "SOCKS"},
      {kubeconfig("auth-provider: {name: gcp}"), "auth-provider"},
      {kubeconfig("as-groups: [a]"), "impersonation"},
      {kubeconfig("client-key-data: secret"), "base64"},
      {kubeconfig("client-key: k"), "go together"},
      {kubeconfig("token: [secret]"), "must be text"},
      {kubeconfig(R"(token: "secret\r\nX: y")"), "one line"},
      {kubeconfig("tokenFile: none"), "No such file"},
      {kubeconfig("exec: {command: a}"), "apiVersion"},
      {kubeconfig(exec("args: []")), "command is missing"},
      {kubeconfig(exec("command: a, interactiveMode: Always")), "interactiveMode"}};
  for (const auto& [text, cause] : cases) {
    CHECK_THAT(errorOf(find(text)), mentions(cause) && mentions("kube/config") && !mentions("secret"));
  }
}
