#include "masterCalculation/lease.h"
#include "kube/api.h"
#include "simulation/link.h"
#include "support/builders.h"
#include "support/catch.h"

using namespace kh;
using namespace kh::simulation;
using namespace kh::testing;

namespace {

struct Candidate {
  Candidate(World& world, ModelApi& server, const std::string& name)
      : loop(world, name), link(world, server, loop, name, false) {
    settings.podName = name;
  }

  ProcessLoop loop;
  simulation::Link link;
  config::Settings settings{.podNamespace = kNamespace, .lease = {.enabled = true, .ns = kNamespace}};
  kube::Api api{loop, link};
  bool isMaster = false;
  Channel<std::string> became{loop, [this](const std::string&) { isMaster = true; }};
  Channel<std::string> lost{loop, [this](const std::string&) { isMaster = false; }};
  master::Replicas replicas{api, settings};
  master::Lease election{api, replicas, settings, {became, lost}};
};

/// `holder` has had the Lease for a while.
struct Election {
  LogLines log;
  World world{1, false};
  ModelApi server{world};
  Candidate holder{world, server, "kh-b"};
  std::optional<Candidate> standby;

  Election() {
    world.loop.advance(1s);
    standby.emplace(world, server, "kh-a");
    world.loop.advance(1min);
  }
  [[nodiscard]] JsonView lease() const { return server.find("leases", "kuberhealthy-controller")->view()["spec"]; }
  /// Fails if both are ever master.
  Duration timeUntil(const std::function<bool()>& condition) {
    const MonoTime began = world.loop.mono();
    while (!condition() && world.loop.mono() - began < 1min) {
      world.loop.advance(100ms);
      REQUIRE_FALSE((holder.isMaster && standby->isMaster));
    }
    return world.loop.mono() - began;
  }
};

}  // namespace

TEST_CASE_METHOD(Election, "the holder keeps the Lease by renewing it, whatever the names") {
  CHECK(holder.isMaster);
  CHECK_FALSE(standby->isMaster);
  CHECK(standby->election.state().master == "kh-b");
  CHECK(lease()["leaseTransitions"].integer() == 0);
  CHECK(world.now() - lease()["renewTime"].time().value() <= 2100ms);
}

TEST_CASE_METHOD(Election, "a holder that is cut off stops before the Lease expires, whatever the clocks say") {
  standby->loop.skew = GENERATE(0h, 1h, -1h);
  ++holder.link.faults.swallowing;
  const Duration stopped = timeUntil([this] { return !holder.isMaster; });
  const Duration taken = stopped + timeUntil([this] { return standby->isMaster; });
  CHECK((stopped >= 8s && stopped <= 10s));
  CHECK((taken >= 13s && taken <= 15500ms));
  CHECK(lease()["leaseTransitions"].integer() == 1);

  --holder.link.faults.swallowing;
  CHECK(timeUntil([this] { return holder.election.state().master == "kh-a"; }) < 1min);
  CHECK_FALSE(holder.isMaster);
}

TEST_CASE_METHOD(Election, "a short outage costs the holder nothing") {
  ++holder.link.faults.refusing;
  world.loop.advance(5s);
  --holder.link.faults.refusing;
  CHECK(timeUntil([this] { return !holder.isMaster; }) == 1min);
}

TEST_CASE_METHOD(Election, "a holder that withdraws releases the Lease, and a standby takes it at once") {
  bool done = false;
  holder.isMaster = false;
  holder.election.withdraw([&] { done = true; });
  CHECK(timeUntil([this] { return standby->isMaster; }) <= 500ms);
  CHECK(done);
}

TEST_CASE_METHOD(Election, "withdrawing waits no more than 2 s for a server that does not answer") {
  bool done = false;
  ++holder.link.faults.swallowing;
  holder.election.withdraw([&] { done = true; });
  CHECK(timeUntil([&] { return done; }) <= 2s);
}

TEST_CASE_METHOD(Election, "a holder gives way at once when the Lease names another") {
  server.patch("leases", "kuberhealthy-controller", R"({"spec":{"holderIdentity":"kh-c"}})");
  CHECK(timeUntil([this] { return !holder.isMaster; }) <= 200ms);
  CHECK(holder.election.state().master == "kh-c");
}
