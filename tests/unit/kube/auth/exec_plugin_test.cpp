#include <csignal>

#include "base/async/asio_loop.h"
#include "kube/auth/access.h"
#include "kube/auth/exec_plugin.h"
#include "support/catch.h"
#include "support/credentials_rig.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::kube;
using namespace kh::testing;

namespace {

std::string execCredential(const std::string& status) {
  return std::string(R"({"kind":"ExecCredential","apiVersion":")") + execVersion + R"(","status":{)" + status + "}}";
}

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
