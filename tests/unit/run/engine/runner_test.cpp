#include "run/engine/runner.h"
#include "support/catch.h"
#include "support/model_cluster.h"

using namespace kh;
using namespace kh::run;
using namespace kh::testing;

TEST_CASE_METHOD(MasteredCluster, "a run is claimed and its pod made, in two requests") {
  const std::uint64_t before = requests();
  const Claim claim = openRun("dns");
  CHECK(server.find("pods", claim.pod)->view()["metadata"]["labels"]["kuberhealthy-run-id"].text() == claim.uuid);
  advance(1min);
  CHECK(requests() - before == 2);
}

TEST_CASE_METHOD(MasteredCluster, "of two masters, one starts the run") {
  Caches other(loop, link, settings);
  const khcheck::Loops rival({other.api, settings, other.checks, other.states, other.pods, gate},
                             [this] { return reporting; });
  advance(1s);
  openRun("dns");
  advance(10s);
  CHECK(server.all("pods").size() == 1);
}

TEST_CASE_METHOD(MasteredCluster, "a runner that is gone does nothing, and the next one carries its run on") {
  const Claim claim = openRun("dns");
  runner.reset();
  advance(4min);
  CHECK_FALSE(state("dns")->result.exists());
  becomeMaster();
  advance(65s);
  CHECK(state("dns")->claim->previousUuid == claim.uuid);
  CHECK_THAT(join(state("dns")->result.errors, ""), mentions("timed out waiting"));
}

TEST_CASE_METHOD(MasteredCluster, "a claim that is refused is logged once, and tried again ever more slowly") {
  server.unwritable.insert("dns");
  becomeMaster();
  add("dns");
  const std::uint64_t before = requests();
  advance(1min);
  CHECK(requests() - before < 30);
  CHECK(std::ranges::count_if(log.lines, [](const auto& line) { return line.ends_with("DeniedByPolicy"); }) == 1);
  CHECK(server.all("pods").empty());
  server.unwritable.clear();
  advance(30s);
  CHECK(server.all("pods").size() == 1);
}

TEST_CASE_METHOD(MasteredCluster, "a refusal in one check's state does not hide another's time-out") {
  openRun("mute");
  server.unwritable.insert("refused");
  add("refused");
  advance(305s);
  CHECK_THAT(join(state("mute")->result.errors, ""), mentions("timed out waiting"));
}

TEST_CASE_METHOD(MasteredCluster, "a run whose result could not be stored is made again, with no error") {
  const Claim claim = openRun("dns");
  server.unwritable.insert("dns");
  advance(310s);
  server.unwritable.clear();
  advance(40s);
  CHECK(state("dns")->uuid != claim.uuid);
  CHECK_FALSE(state("dns")->result.exists());
}

TEST_CASE_METHOD(MasteredCluster, "a pod that its node rejects is replaced, twice at most") {
  const std::string reason = GENERATE("OutOfcpu", "NodeShutdown", "TopologyAffinityError", "OutOfexample.com/gpu");
  openRun("dns");
  for (int pod = 0; pod < 3; ++pod) {
    CHECK_FALSE(state("dns")->result.exists());
    setPodStatus(state("dns")->claim->pod, JsonObject().text("phase", "Failed").text("reason", reason).str());
    advance(1s);
  }
  CHECK_THAT(join(state("dns")->result.errors, ""), mentions("pod deleted unexpectedly: " + reason));
}

TEST_CASE_METHOD(MasteredCluster, "each pod gets the Service's address of the moment") {
  const auto aliasesOf = [this](const Claim& claim) {
    return server.find("pods", claim.pod)->view()["spec"]["hostAliases"].dump();
  };
  CHECK(aliasesOf(openRun("a")) == "null");
  reporting.host = "kh.kh.svc";
  reporting.addresses = {"10.96.0.7"};
  CHECK(aliasesOf(openRun("b")) == R"([{"hostnames":["kh.kh.svc"],"ip":"10.96.0.7"}])");
}

TEST_CASE_METHOD(MasteredCluster, "a check that is made again inherits the counters, and not the result") {
  const Claim first = openRun("dns");
  const Handle write = cluster.states.write(reported(*state("dns"), loop.wall()), kube::Priority::Report, [](auto&) {});
  advance(1s);
  server.remove("khchecks", "dns", true);
  add("dns");
  advance(5s);
  CHECK(state("dns")->claim->ownerUid != first.ownerUid);
  CHECK_FALSE(state("dns")->result.exists());
  CHECK_FALSE(server.find("khstates", "dns")->view()["spec"]["LastRun"]);
  CHECK(state("dns")->counts() == RunCounts{.successes = 1});
}
