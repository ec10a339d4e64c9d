#include "kube/access.h"

#include <csignal>
#include <deque>
#include <vector>

#include "base/asio_loop.h"
#include "kube/exec_plugin.h"
#include "kube/proxy.h"
#include "kube/signed_client.h"
#include "support/scratch.h"
#include "support/virtual_loop.h"
#include "unit/catch.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

constexpr const char* pem = "-----BEGIN X-----\n";
constexpr const char* execVersion = "client.authentication.k8s.io/v1";

/// What the clients under test were asked to do. Each response's body is the request's Authorization header.
struct Wire {
  std::vector<Endpoint> endpoints;
  std::vector<HttpRequest> requests;
  std::string rejected = "Bearer revoked";
  int rejection = 401;
  Duration latency = 0s;
};

class EchoClient final : public HttpClient {
 public:
  EchoClient(Loop& loop, Wire& wire) : loop_(loop), wire_(wire) {}

  Handle send(HttpRequest request, OnResponse done) override { return stream(request, {}, done); }
  Handle stream(HttpRequest request, BodyStream body, OnResponse done) override {
    wire_.requests.push_back(request);
    return loop_.after(wire_.latency, [this, header = request.headers["authorization"], body, done] {
      const HttpResponse response{.status = header == wire_.rejected ? wire_.rejection : 200, .body = header};
      if (response.ok() && body.onData) body.onData(header);
      done(response);
    });
  }
  void dropIdleConnections() override {}

 private:
  Loop& loop_;
  Wire& wire_;
};

template <typename LoopType>
struct Rig {
  LoopType loop;
  Scratch folder;
  Wire wire;
  HttpClientFactory factory = [this](const Endpoint& endpoint) {
    wire.endpoints.push_back(endpoint);
    return std::make_unique<EchoClient>(loop, wire);
  };
  AccessOptions options{.environment = environmentOf({}), .serviceAccountDirectory = folder.path("account")};

  Expected<Access> find() { return findAccess(loop, factory, options); }
  Expected<Access> find(const std::string& kubeconfig) {
    options.kubeconfigFlag = folder.write("kube/config", kubeconfig);
    return find();
  }
};

/// Sends the requests together and returns the last response.
HttpResponse get(AsioLoop& loop, HttpClient& client, int count) {
  HttpResponse last;
  std::vector<Handle> handles(count);
  for (Handle& handle : handles) {
    handle = client.send({}, [&](const HttpResponse& response) {
      last = response;
      if (--count == 0) loop.stop();
    });
  }
  loop.run();
  return last;
}

HttpResponse get(VirtualLoop& loop, HttpClient& client, HttpRequest request = {}) {
  HttpResponse last;
  const Handle handle = client.send(std::move(request), [&](const HttpResponse& response) { last = response; });
  loop.advance(0s);
  return last;
}

std::string kubeconfig(const std::string& user, const std::string& cluster = "server: 'https://api:6443'") {
  return "current-context: main\ncontexts: [{name: main, context: {cluster: c, user: u, namespace: team}}]\n"
         "clusters: [{name: c, cluster: {" +
         cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
}

std::string exec(const std::string& fields) {
  return std::string("exec: {apiVersion: ") + execVersion + ", " + fields + "}";
}

std::string execCredential(const std::string& status) {
  return std::string(R"({"kind":"ExecCredential","apiVersion":")") + execVersion + R"(","status":{)" + status + "}}";
}

/// A signed client whose source gives the answers in turn, and the last one for ever.
struct Signing : Rig<VirtualLoop> {
  std::deque<Expected<Credentials>> answers;
  int asked = 0;
  Duration delay = 0s;
  CredentialSource source = [this](const OnCredentials& done) {
    ++asked;
    const Expected<Credentials> answer = answers.front();
    if (answers.size() > 1) answers.pop_front();
    return loop.after(delay, [answer, done] { done(answer); });
  };
  std::unique_ptr<HttpClient> client = makeSignedClient(loop, factory, {}, throttled(loop, source));
};

CommandResult runScript(const std::string& script, Duration timeout = 1min) {
  AsioLoop loop;
  CommandResult result;
  const Handle handle = runCommand(loop, {"sh", {"-c", script}, {}, timeout}, [&](const CommandResult& ended) {
    result = ended;
    loop.stop();
  });
  loop.run();
  return result;
}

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

TEST_CASE("proxies are chosen as kubectl chooses them") {
  const auto proxied = [](const std::string& server, const std::string& exempt) {
    const auto variables = environmentOf({{"https_proxy", "proxy:3128"}, {"NO_PROXY", exempt}});
    return valueOf(chooseProxy(valueOf(parseUrl(server)), "", variables)) == "http://proxy:3128";
  };
  for (const auto* server : {"http://api", "https://localhost", "https://127.0.0.2", "https://[::1]"}) {
    CHECK_FALSE(proxied(server, ""));
  }
  for (const auto* exempt : {"*", "a.test", ".A.test", "*.a.test", "x, api.a.test:443"}) {
    CHECK_FALSE(proxied("https://api.a.test", exempt));
  }
  for (const auto* exempt : {"", "pi.a.test", ".api.a.test", "a.test:6443", ":443"}) {
    CHECK(proxied("https://api.a.test", exempt));
  }
  CHECK_FALSE(proxied("https://10.1.2.3", "10.0.0.0/15"));
  CHECK(proxied("https://10.1.2.3", "10.0.0.0/16,2.3,10.1.2.3/99,::/0"));
  for (const auto* exempt : {"fd00::/8", "fd00:0::1", "[fd00::1]:443"})
    CHECK_FALSE(proxied("https://[fd00::1]", exempt));
}

TEST_CASE_METHOD(Signing, "credentials are kept until they expire") {
  answers = {Credentials{.authorization = "a", .expiresAt = loop.wall() + 1h}, Credentials{"b"}};
  CHECK(get(loop, *client).body == "a");
  loop.advance(59min);
  CHECK(get(loop, *client).body == "a");
  loop.jumpWallClock(1min);
  CHECK(get(loop, *client).body == "b");
}

TEST_CASE_METHOD(Signing, "a stream is opened again after a 401, and outlives a change of certificate") {
  answers = {Credentials{wire.rejected}, Credentials{"a", "one", "key", loop.wall() + 1min}, Credentials{"b", "two"}};
  wire.latency = 1h;
  std::string data;
  const Handle watch = client->stream({.timeout = 3h}, {.onData = [&](std::string_view part) { data += part; }},
                                      [](const HttpResponse&) {});
  loop.advance(90min);
  CHECK(wire.requests.at(1).timeout == 2h);
  wire.latency = 0s;
  CHECK(get(loop, *client).body == "b");
  CHECK(wire.endpoints.back().clientCertificatePem == "two");
  loop.advance(30min);
  CHECK(data == "a");
}

TEST_CASE_METHOD(Signing, "a caller's own token is neither replaced nor renewed") {
  answers = {Credentials{"ours"}};
  CHECK(get(loop, *client, {.headers = {{"authorization", wire.rejected}}}).status == 401);
  CHECK(asked == 0);
}

TEST_CASE_METHOD(Signing, "a source that fails, or whose token is rejected, is rested and then recovers") {
  const bool fails = GENERATE(true, false);
  answers = {fails ? Expected<Credentials>(Error{"broken"}) : Credentials{wire.rejected}};
  for (int i = 0; i < 600; ++i, loop.advance(100ms)) {
    const HttpResponse response = get(loop, *client);
    REQUIRE((fails ? response.status == 0 && response.failure.ends_with("broken") : response.status == 401));
  }
  CHECK(asked <= 7);
  answers = {Credentials{"good"}};
  loop.advance(30s);
  CHECK(get(loop, *client).ok());
}

TEST_CASE_METHOD(Signing, "waiting requests time out, and can be dropped") {
  answers = {Credentials{"a"}};
  delay = 20s;
  std::vector<HttpResponse> responses;
  const auto record = [&](const HttpResponse& response) { responses.push_back(response); };
  const Handle hasty = client->send({.timeout = 5s}, record);
  const Handle patient = client->send({.timeout = 30s}, record);
  static_cast<void>(client->send({.timeout = 30s}, record));
  loop.advance(1min);
  REQUIRE(responses.size() == 2);
  CHECK(responses[0].timedOut);
  CHECK(responses[1].ok());
  CHECK(wire.requests.size() == 1);
}

TEST_CASE_METHOD(Signing, "a callback may destroy the client") {
  answers = {GENERATE(true, false) ? Expected<Credentials>(Error{"broken"}) : Credentials{"a"}};
  int calls = 0;
  const auto destroy = [&](const HttpResponse&) {
    ++calls;
    client.reset();
  };
  const Handle first = client->send({}, destroy);
  const Handle second = client->send({}, destroy);
  loop.advance(1min);
  CHECK(calls == 1);
}

TEST_CASE_METHOD(Rig<AsioLoop>, "one run of a plugin serves all waiting requests") {
  folder.write("kube/plugin", "#!/bin/sh\necho \"$1|$NAME|$KUBERNETES_EXEC_INFO\" >> \"$0.log\"\necho '" +
                                  execCredential(R"("token":"t")") + "'\n");
  const Access access = valueOf(find(kubeconfig(
      exec("command: ./plugin, args: ['$HOME; *'], env: [{name: NAME, value: v}], provideClusterInfo: true"),
      "server: 'https://api', extensions: [{name: client.authentication.k8s.io/exec, extension: {a: [1, '2']}}]")));
  CHECK(get(loop, *access.client, 20).body == "Bearer t");
  CHECK(valueOf(readFile(folder.path("kube/plugin.log"), 9999)) ==
        R"($HOME; *|v|{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","spec":{"cluster":)"
        R"({"config":{"a":[1,"2"]},"server":"https://api"},"interactive":false}})"
        "\n");
}

TEST_CASE_METHOD(Rig<AsioLoop>, "a plugin's failure is the request's") {
  const auto [fields, reason] = GENERATE(table<std::string, std::string>(
      {{"command: ./none, installHint: get it there", "was not found: get it there"},
       {"command: ./config", "Permission denied"},
       {"command: sh, args: [-c, 'echo secret; echo sign in >&2; exit 3']", "exited with code 3: sign in"},
       {"command: echo, args: [secret]", "not a JSON object"}}));
  const HttpResponse response = get(loop, *valueOf(find(kubeconfig(exec(fields)))).client, 1);
  CHECK(response.status == 0);
  CHECK_THAT(response.failure, mentions(reason) && !mentions("secret"));
}

TEST_CASE("a plugin's answer is checked") {
  const auto parse = [](const std::string& status) { return parseExecCredential(execCredential(status), execVersion); };
  const Credentials credentials =
      valueOf(parse(R"("clientCertificateData":"c","clientKeyData":"k","expirationTimestamp":"1970-01-01T00:00:09Z")"));
  CHECK(credentials.certificatePem + credentials.keyPem == "ck");
  CHECK(credentials.expiresAt == WallTime(9s));
  CHECK_THAT(errorOf(parse(R"("token":5)")), mentions("neither"));
  CHECK_THAT(errorOf(parse(R"("clientKeyData":"k")")), mentions("only one"));
  CHECK_THAT(errorOf(parse(R"("token":"t","expirationTimestamp":"soon")")), mentions("expirationTimestamp"));
  CHECK_THAT(errorOf(parseExecCredential(execCredential(""), "other")), mentions("apiVersion"));
}

TEST_CASE("a command cannot hang or flood its caller") {
  CHECK_THAT(runScript("sleep 600", 50ms).failure, mentions("did not finish within 50ms"));
  CHECK_THAT(runScript("yes").failure, mentions("more than 1 MiB"));
  CHECK(runScript("cat; echo done").output == "done\n");

  const CommandResult leftAnAgent = runScript("sleep 600 & echo $!");
  CHECK(leftAnAgent.end == CommandResult::End::Succeeded);
  CHECK(kill(std::stoi(leftAnAgent.output), SIGKILL) == 0);
}

TEST_CASE("dropping a command's handle ends it without an answer") {
  AsioLoop loop;
  bool answered = false;
  static_cast<void>(runCommand(loop, {"sleep", {"600"}, {}, 1h}, [&](const CommandResult&) { answered = true; }));
  loop.post([&] { loop.stop(); });
  loop.run();
  CHECK_FALSE(answered);
}
