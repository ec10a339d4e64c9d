#include "config/load.h"
#include "support/catch.h"
#include "support/flags.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::config;
using namespace kh::testing;

namespace {

Expected<Loaded> load(const std::string& file, StringMap variables = {}, Flags flags = {}) {
  flags.configFile = "kh.yaml";
  return loadSettings({std::move(flags), environmentOf(std::move(variables)), "host", "own"}, file);
}

std::string problemsOf(const Loaded& loaded) {
  std::string text;
  for (const Problem& problem : loaded.problems) text += problem.message + '\n';
  return text;
}

Settings clean(const std::string& file, StringMap variables = {}, Flags flags = {}) {
  const Loaded loaded = valueOf(load(file, std::move(variables), std::move(flags)));
  CHECK(problemsOf(loaded).empty());
  return loaded.settings;
}

}  // namespace

TEST_CASE("with nothing set, the defaults apply") {
  Settings expected{.podName = "host",
                    .podNamespace = "own",
                    .reportingUrl = "http://kuberhealthy.own.svc.cluster.local/externalCheckStatus"};
  expected.lease.ns = "own";
  for (const auto* file :
       {"", "# none\n", "---\n", "{}", "logLevel:\nmaxKHJobAge: ''\nstateMetadata:  \ninfluxDB: ~"}) {
    CHECK(clean(file, {{"KH_LOG_LEVEL", " "}}) == expected);
  }
}

TEST_CASE("every key reaches its field") {
  const Settings settings = clean(R"(
listenAddress: "[::1]:81"
kubeConfigFile: /k
logLevel: warn
enableForceMaster: yes
stateMetadata: {a: 1.10, b: true, c: , d: text}
masterSettlePeriod: 0
staleAfterIntervals: 4
maxConcurrentRuns: 5
maxRunStartsPerSecond: 6
enableInflux: true
influxURL: https://influx:8086/
influxDB: db
influxUsername: user
influxPassword: " 007 "
influxToken: token
influxOrg: org
influxBucket: bucket
promMetricsConfig: {suppressErrorLabel: true, errorLabelMaxLength: 7}
maxKHJobAge: 15m
maxCheckPodAge: 72h
maxCompletedPodCount: 0
maxErrorPodCount: 8
)");
  CHECK(settings.listenAddress == "[::1]:81");
  CHECK(settings.kubeConfigFile == "/k");
  CHECK(settings.logLevel == log::Level::Warning);
  CHECK(settings.forceMaster);
  CHECK(settings.stateMetadata == StringMap{{"a", "1.10"}, {"b", "true"}, {"c", ""}, {"d", "text"}});
  CHECK(settings.masterSettlePeriod == 0s);
  CHECK(settings.staleAfterIntervals == 4);
  CHECK(settings.maxConcurrentRuns == 5);
  CHECK(settings.maxRunStartsPerSecond == 6);
  CHECK(settings.influx ==
        InfluxSettings{true, "https://influx:8086", "db", "user", " 007 ", "token", "org", "bucket"});
  CHECK(settings.metrics == MetricsSettings{true, 7});
  CHECK(settings.reaper == ReaperSettings{30s, 15min, 72h, 0, 8});
}

TEST_CASE("every variable reaches its field") {
  const Settings settings = clean("", {{"POD_NAME", "pod"},
                                       {"POD_NAMESPACE", "ns"},
                                       {"TARGET_NAMESPACE", "team"},
                                       {"KH_CHECK_REPORT_URL", "http://kh:80/"},
                                       {"KH_LISTEN_ADDRESS", ":1"},
                                       {"KH_DEFAULT_RUN_INTERVAL", "1m"},
                                       {"KH_DEFAULT_CHECK_TIMEOUT", "2m"},
                                       {"KH_TERMINATION_GRACE_PERIOD", "3m"},
                                       {"KH_INFLUX_PASSWORD", "p\n"},
                                       {"KH_INFLUX_TOKEN", "t\n"},
                                       {"KH_PROM_SUPPRESS_ERROR_LABEL", "1"},
                                       {"KH_PROM_ERROR_LABEL_MAX_LENGTH", "2"},
                                       {"KH_PROM_LABEL_ALLOWLIST", "a, b"},
                                       {"KH_PROM_LABEL_DENYLIST", "c"},
                                       {"KH_PROM_LABEL_VALUE_MAX_LENGTH", "3"},
                                       {"CHECK_REAPER_RUN_INTERVAL", "1s"},
                                       {"KH_MAX_JOB_AGE", "2s"},
                                       {"KH_MAX_CHECK_POD_AGE", "3s"},
                                       {"KH_MAX_COMPLETED_POD_COUNT", "4"},
                                       {"KH_MAX_ERROR_POD_COUNT", "5"},
                                       {"KH_ERROR_POD_RETENTION_TIME", "6s"},
                                       {"KH_LEADER_ELECTION_ENABLED", "true"},
                                       {"KH_LEADER_ELECTION_NAME", "a.b"},
                                       {"KH_LEADER_ELECTION_NAMESPACE", "l"},
                                       {"KH_LEADER_ELECTION_LEASE_DURATION", "9s"},
                                       {"KH_LEADER_ELECTION_RENEW_DEADLINE", "8s"},
                                       {"KH_LEADER_ELECTION_RETRY_PERIOD", "1s"}});
  CHECK(settings == Settings{.podName = "pod",
                             .podNamespace = "ns",
                             .targetNamespace = "team",
                             .reportingUrl = "http://kh:80/externalCheckStatus",
                             .listenAddress = ":1",
                             .defaultRunInterval = 1min,
                             .defaultTimeout = 2min,
                             .terminationGracePeriod = 3min,
                             .influx = {.password = "p", .token = "t"},
                             .metrics = {true, 2, {"a", "b"}, {"c"}, 3},
                             .reaper = {1s, 2s, 3s, 4, 5, 6s},
                             .lease = {true, "a.b", "l", 9s, 8s, 1s}});
}

TEST_CASE("a flag overrules a variable, and a variable the file") {
  CHECK(clean("logLevel: error", {{"KH_LOG_LEVEL", "warn"}}).logLevel == log::Level::Warning);
  CHECK(clean("logLevel: error", {{"KH_LOG_LEVEL", "warn"}}, flagsOf("-d")).logLevel == log::Level::Debug);
  CHECK_FALSE(clean("enableForceMaster: true", {}, flagsOf("--forceMaster=false")).forceMaster);
  CHECK(clean("", {{"TARGET_NAMESPACE", "a"}, {"KH_TARGET_NAMESPACE", "b"}}, flagsOf("--only b/c")).only == "b/c");
  CHECK(clean("", {{"KH_EXTERNAL_REPORTING_URL", "http://a/?x"}, {"KH_CHECK_REPORT_URL", "http://b"}}).reportingUrl ==
        "http://a/?x");
  CHECK_THAT(errorOf(load("", {{"TARGET_NAMESPACE", "a"}}, flagsOf("--only ab/c"))), mentions("outside"));
}

TEST_CASE("a debug run listens on loopback, unless pods report to it") {
  CHECK(clean("", {}, flagsOf("--only b/c")).listenAddress == "127.0.0.1:8080");
  CHECK(clean("", {{"KH_CHECK_REPORT_URL", "http://laptop"}}, flagsOf("--only b/c")).listenAddress == ":8080");
}

TEST_CASE("the form of the file makes no difference") {
  const Settings expected = clean("logLevel: error\nmaxErrorPodCount: 4\nmaxCompletedPodCount: 4\n");
  for (const auto* file : {"\xEF\xBB\xBFlogLevel: error\r\nmaxErrorPodCount: 4\r\nmaxCompletedPodCount: 4\r\n",
                           "# a\nlogLevel: error # b\nmaxErrorPodCount: '4'\nmaxCompletedPodCount: \"4\"",
                           "logLevel: error\nmaxErrorPodCount: 0x4\nmaxCompletedPodCount: 0b1_00",
                           "logLevel: error\nmaxErrorPodCount: &n 4\nmaxCompletedPodCount: *n",
                           "logLevel: error\n<<: {logLevel: info, maxErrorPodCount: 4, maxCompletedPodCount: 4}",
                           "---\n---\nlogLevel: error\n...\n---\nmaxErrorPodCount: 4\nmaxCompletedPodCount: 4\n---\n",
                           R"({"logLevel": "error", "maxErrorPodCount": 4, "maxCompletedPodCount": 4})"}) {
    CAPTURE(file);
    CHECK(clean(file) == expected);
  }
}

TEST_CASE("what cannot be used in the file is reported and passed over") {
  const StringMap cases = {
      {"\nmaxCheckPodAge: 3d", "kh.yaml:2: maxCheckPodAge: expected a duration"},
      {"maxErrorPodCount: -1", "expected a whole number"},
      {"listenAddress: 8080", "[host]:port"},
      {"logLevel: [info]", "not a list"},
      {"stateMetadata: text", "expected a map"},
      {"stateMetadata: {a: [b]}", "stateMetadata.a"},
      {"promMetricsConfig:\n  errorLabelMaxLength: x", ":2: promMetricsConfig.errorLabelMaxLength"},
      {"maxCheckPods: 5", "kh.yaml:1: \"maxCheckPods\": unknown key"},
      {"'': x", "unknown key"},
      {"influxUrl: secret", "did you mean influxURL"},
      {"{influxPassword:secret}", "unknown key"},
      {"{influxPassword：secret}", "\"influxPassword\": unknown key"},
      {"{influxPassword;secret}", "\"influxPassword\": unknown key"},
      {"{influxPassword\u00A0secret}", "\"influxPassword\": unknown key"},
      {R"(influxToken: "secret\nsecret")", "one line"},
      {"namespace: old", "TARGET_NAMESPACE"},
      {"externalCheckReportingURL: http://old", "KH_EXTERNAL_REPORTING_URL"},
      {"logLevel: error\nlogLevel: info", "kh.yaml:1: \"logLevel\": ignored"},
      {"logLevel: info\n---\nlogLevel: error", "kh.yaml:3: \"logLevel\": ignored"}};
  for (const auto& [file, problem] : cases) {
    CAPTURE(file);
    const Loaded loaded = valueOf(load(file));
    CHECK_THAT(problemsOf(loaded), mentions(problem) && !mentions("secret"));
    CHECK(loaded.settings == clean(""));
  }
}

TEST_CASE("a file that is not a YAML map, or is missing, stops start-up") {
  for (const auto* file : {"a: [", "prose", "- a", "a: b: c"}) CHECK_THAT(errorOf(load(file)), mentions("kh.yaml"));
  Scratch folder;
  CHECK(valueOf(readSettingsFile({.configFile = folder.write("a", "b")})) == "b");
  CHECK_THAT(errorOf(readSettingsFile({.configFile = folder.path("none")})), mentions("No such file"));
  CHECK_THAT(errorOf(readSettingsFile({.configFile = folder.write("big", std::string(1048577, '#'))})),
             mentions("larger"));
}

TEST_CASE("a bad variable stops start-up") {
  const StringMap cases = {{"POD_NAMESPACE", "a/../b"},
                           {"TARGET_NAMESPACE", "a,b"},
                           {"KH_TARGET_NAMESPACE", "A"},
                           {"KH_LEADER_ELECTION_NAMESPACE", "a.b"},
                           {"KH_LEADER_ELECTION_NAME", "a?b"},
                           {"KH_DEFAULT_RUN_INTERVAL", "0"},
                           {"KH_MAX_JOB_AGE", "-1s"},
                           {"KH_LOG_LEVEL", "loud"},
                           {"KH_CHECK_REPORT_URL", "http://u:secret@kh/check/"},
                           {"KH_EXTERNAL_REPORTING_URL", "http://$(POD_IP)/"},
                           {"KH_LEADER_ELECTION_LEASE_DURATION", "10s"},
                           {"KH_LEADER_ELECTION_RENEW_DEADLINE", "2.4s"}};
  for (const auto& [name, value] : cases) {
    CHECK_THAT(errorOf(load("", {{name, value}})), mentions(name) && !mentions("secret"));
  }
  CHECK(clean("", {{"KH_LEADER_ELECTION_RENEW_DEADLINE", "2.401s"}}).lease.renewDeadline == 2401ms);
}

TEST_CASE("outside a cluster a namespace or a reporting URL is needed") {
  const auto outside = [](StringMap variables) {
    return loadSettings({{}, environmentOf(std::move(variables)), "h"}, "");
  };
  CHECK_THAT(errorOf(outside({})), mentions("POD_NAMESPACE") && mentions("KH_EXTERNAL_REPORTING_URL"));
  CHECK(valueOf(outside({{"KH_CHECK_REPORT_URL", "http://h"}})).settings.podNamespace.empty());
  CHECK_THAT(errorOf(outside({{"KH_CHECK_REPORT_URL", "http://h"}, {"KH_LEADER_ELECTION_ENABLED", "1"}})),
             mentions("KH_LEADER_ELECTION_NAMESPACE"));
}

TEST_CASE("InfluxDB stays off without a usable destination") {
  const StringMap cases = {{"influxDB: http://localhost:8086\ninfluxURL: ''", ":3: influxURL:"},
                           {"influxDB: d\ninfluxURL: u:secret@influx", "influxURL:"},
                           {"influxURL: http://i", "influxDB:"},
                           {"influxURL: http://i\ninfluxToken: secret\ninfluxOrg: o", "influxBucket:"},
                           {"influxURL: http://i\ninfluxBucket: b\ninfluxOrg: o", "influxToken:"}};
  for (const auto& [file, key] : cases) {
    const Loaded loaded = valueOf(load("enableInflux: true\n" + file));
    CHECK_THAT(problemsOf(loaded), mentions(key) && !mentions("secret"));
    CHECK(loaded.problems.at(0).level == log::Level::Error);
    CHECK_FALSE(loaded.settings.influx.enabled);
    CHECK_FALSE(clean(file).influx.enabled);
  }
  CHECK(clean("enableInflux: true\ninfluxDB: d\ninfluxURL: http://u:p%40@i/x/").influx ==
        InfluxSettings{true, "http://i/x", "d", "u", "p@"});
}
