#include "simulation/scenario.h"

#include <array>

#include "base/log.h"
#include "run/claims.h"
#include "simulation/promises.h"

namespace kh::simulation {
namespace {

using std::chrono::milliseconds;

constexpr std::array kScripts = {"pass", "once", "by-address", "linger", "fail", "twice", "hang", "crash"};

class Scenario : public Pinned {
 public:
  Scenario(std::uint64_t seed, const Options& options) : world_(seed, options.verbose), options_(options) {
    settings_.podNamespace = settings_.lease.ns = kNamespace;
    settings_.reportingUrl = "http://kuberhealthy/externalCheckStatus";
    settings_.masterSettlePeriod = kSettlePeriod;
    settings_.lease.enabled = seed % 2 == 1;
    settings_.maxConcurrentRuns = world_.chance(20) ? 8 : 0;
    api_.hasV3Crd = world_.chance(50);
    log::setLevel(options.verbose ? log::Level::Debug : log::Level::Fatal);
    log::redirect([this](log::Level, std::string_view line) {
      if (line.find(" is master now") != std::string_view::npos) promises_.noteNewMaster();
      if (world_.verbose()) world_.trace(world_.actor + " logs: " + std::string(line));
    });
  }
  ~Scenario() override {
    for (Replica& replica : replicas_) replica.kill();
    log::redirect(nullptr);
  }

  std::size_t play() {
    const Handle tracing = api_.changed.listen([this](const Change& change) { trace(change); });
    for (int count = 0; count < 3; ++count) addReplica();
    addCheck("pass", "pass");
    for (const char* name : {"one", third_}) addCheck(name, kScripts.at(world_.below(kScripts.size())));
    node_.v2Share = world_.chance(20) ? 20 : 0;
    for (std::size_t count = 2 + world_.below(12); count > 0; --count) {
      world_.loop.later(world_.between(5s, 100s), [this] { disturb(); });
    }
    world_.loop.advance(100s);
    node_.v2Share = 0;
    while (world_.now() < lastFaultEnd_ + 75s) world_.loop.advance(1s);
    promises_.checkConvergence();
    return promises_.runs();
  }

 private:
  void trace(const Change& change) const {
    if (!world_.verbose() || change.object->plural == "leases") return;
    const std::string detail =
        change.object->plural == "khstates" ? change.object->text : change.object->view()["status"].dump();
    world_.trace(world_.actor + " " + change.type + " " + change.object->plural + "/" + change.object->name + " " +
                 detail);
  }

  void addReplica() {
    config::Settings settings = settings_;
    settings.podName = "kh-" + std::to_string(10 + world_.below(90)) + "-" + std::to_string(replicas_.size());
    // A laptop's forced master, beside the elected one.
    settings.forceMaster = replicas_.size() == 2 && world_.chance(25);
    replicas_.emplace_back(world_, api_, replicas_, settings, options_.withoutPrecondition);
  }

  static std::string manifest(const std::string& name, const std::string& script, JsonObject spec) {
    const std::string podSpec = R"({"containers":[{"name":"main","image":")" + script + "\"}]}";
    spec.text("timeout", formatDuration(kTimeout))
        .raw("podSpec", isHealthCheck(name) ? JsonObject().raw("spec", podSpec).str() : podSpec);
    return JsonObject().object("metadata", JsonObject().text("name", name)).object("spec", spec).str();
  }

  void addCheck(const std::string& name, const std::string& script) {
    api_.create(pluralOf(name),
                manifest(name, script, JsonObject().text("runInterval", name == "one" ? "25s" : "12s")));
  }

  Replica& anyReplica() {
    std::vector<Replica*> current;
    for (Replica& replica : replicas_) {
      if (!replica.retired()) current.push_back(&replica);
    }
    // The master is where faults matter most.
    for (Replica* replica : current) {
      if (replica->process() != nullptr && replica->process()->snapshot({"none"}).master == replica->name() &&
          world_.chance(50)) {
        return *replica;
      }
    }
    return *current[world_.below(current.size())];
  }

  std::string anyCheck() { return std::array{"pass", "one", third_}.at(world_.below(3)); }

  void lasting(const std::string& what, milliseconds duration, std::function<void()> end) {
    world_.trace("FAULT " + what + " for " + formatDuration(duration));
    lastFaultEnd_ = std::max(lastFaultEnd_, world_.now() + duration);
    promises_.noteFaultUntil(lastFaultEnd_);
    world_.loop.later(duration, std::move(end));
  }

  void disturb() {
    lastFaultEnd_ = std::max(lastFaultEnd_, world_.now());
    const std::size_t kind = world_.below(10);
    if (kind < 3) {
      disturbProcess(anyReplica());
    } else if (kind < 7) {
      disturbNetwork();
    } else {
      disturbObjects(anyCheck());
    }
  }

  void disturbProcess(Replica& replica) {
    switch (world_.below(5)) {
      case 0:
        replica.kill();
        lasting("kill " + replica.name(), world_.between(100ms, 30s), [&replica] { replica.start(); });
        break;
      case 1:
        replica.freeze(true);
        lasting("freeze " + replica.name(), world_.between(500ms, 40s), [&replica] { replica.freeze(false); });
        break;
      case 2:
        lasting("replace " + replica.name(), 1s, [] {});
        replica.terminate();
        addReplica();
        break;
      case 3: {
        const milliseconds jump = world_.between(5s, 5min) * (world_.chance(50) ? 1 : -1);
        replica.loop.skew += jump;

        lasting("move the clock of " + replica.name() + " by " + formatDuration(jump), world_.between(1s, 40s),
                [&replica, jump] { replica.loop.skew -= jump; });

        break;
      }
      default:
        replica.reload();
    }
  }

  void disturbNetwork() {
    const std::size_t kind = world_.below(6);
    const milliseconds duration = world_.between(500ms, world_.chance(15) ? 90s : 25s);
    const Replica* only = world_.chance(50) ? &anyReplica() : nullptr;
    if (kind == 5 || world_.chance(20)) lasting("compact", 0s, [this] { api_.compact(); });
    for (Replica& replica : replicas_) {
      if (replica.retired() || (only != nullptr && only != &replica)) continue;
      Link& link = replica.link;
      if (kind == 0 || kind == 5) link.resetConnections();
      if (kind == 1 || kind == 4) link.silenceConnections();
      if (kind >= 4) {
        lasting((kind == 4 ? "silence the connections of " : "reset the connections of ") + replica.name(), 0s, [] {});
        continue;
      }
      constexpr std::array kNames = {"refuse ", "swallow ", "be flaky to ", "lag the watches of "};
      int* count =
          std::array{&link.faults.refusing, &link.faults.swallowing, &link.faults.flaky, &link.faults.laggingWatches}
              .at(kind);
      ++*count;
      lasting(kNames.at(kind) + replica.name(), duration, [count] { --*count; });
    }
  }

  void disturbObjects(const std::string& name) {
    const std::string token = std::to_string(api_.version());
    const std::size_t kind = world_.below(8);
    world_.trace("CHANGE " + std::to_string(kind) + " to " + name);
    if (kind == 0) api_.patch(pluralOf(name), name, R"({"spec":{"extraLabels":{"edit":")" + token + "\"}}}");
    if (kind == 1)
      api_.patch(pluralOf(name), name, R"({"metadata":{"annotations":{"kuberhealthy.io/run-now":")" + token + "\"}}}");
    if (kind == 2) api_.remove("khstates", name, true);
    if (kind == 3) {
      api_.remove(pluralOf(name), name, true);
      if (world_.chance(70)) world_.loop.later(world_.between(0s, 3s), [this, name] { addCheck(name, "pass"); });
    }
    if (kind == 4 || kind == 5) addSingleRun((world_.chance(30) ? "hc-once" : "job") + token);
    if (kind == 6) evict(name);
    if (kind == 7 && !isHealthCheck(name) && world_.chance(30)) actAsV2Master(name);
  }

  void addSingleRun(const std::string& name) {
    JsonObject spec;
    if (isHealthCheck(name)) spec.boolean("singleRunOnly", true).text("runInterval", "12s");
    api_.create(isHealthCheck(name) ? "healthchecks" : "khjobs",
                manifest(name, kScripts.at(world_.below(kScripts.size())), spec));
    if (!world_.chance(30)) return;
    world_.loop.later(world_.between(0s, 4s), [this, name] {
      if (world_.chance(50)) api_.remove("khstates", name, true);
      evict(name);
    });
  }

  void evict(const std::string& name) {
    for (const Played& pod : node_.played()) {
      if (pod.workload == name && pod.live()) api_.remove("pods", pod.pod, world_.chance(30));
    }
  }

  void actAsV2Master(const std::string& name) {
    const std::string uuid = run::formatUuid(world_.loop.random(), 0);
    promises_.noteV2Master(name);
    api_.patch("khstates", name, R"({"spec":{"uuid":")" + uuid + "\"}}");
    evict(name);
    if (api_.find("khchecks", name) == nullptr) return;
    const JsonObject labels = JsonObject()
                                  .text("app", "kuberhealthy-check")
                                  .text("kuberhealthy-check-name", name)
                                  .text("kuberhealthy-run-id", uuid);
    api_.create("pods", JsonObject()
                            .object("metadata", JsonObject().text("name", name + "-" + uuid).object("labels", labels))
                            .raw("spec", R"({"containers":[{"name":"main","image":"pass"}]})")
                            .str());
  }

  World world_;
  Options options_;
  config::Settings settings_;
  ModelApi api_{world_};
  std::list<Replica> replicas_;
  Node node_{world_, api_, replicas_};
  Promises promises_{world_, api_, node_, replicas_};
  /// In half of the seeds, a HealthCheck.
  const char* third_ = world_.chance(50) ? "hc" : "two";
  WallTime lastFaultEnd_;
};

}  // namespace

std::size_t play(std::uint64_t seed, const Options& options) {
  return Scenario(seed, options).play();
}

}  // namespace kh::simulation
