#pragma once

#include "khcheck/loop.h"
#include "operator/caches.h"
#include "simulation/link.h"
#include "support/builders.h"

namespace kh::testing {

/// One replica's caches, filled from the simulation's API server. The test plays the kubelet.
struct ModelCluster {
  ModelCluster() { advance(1s); }

  void advance(Duration time) { world.loop.advance(time); }

  void add(const std::string& name, const std::string& plural = "khchecks") {
    server.create(plural,
                  JsonObject().object("metadata", JsonObject().text("name", name)).raw("spec", makeSpec()).str());
  }
  void setPodStatus(const std::string& pod, const std::string& status) {
    server.patch("pods", pod, R"({"spec":{"nodeName":"node"},"status":)" + status + "}");
  }
  /// Null if none is stored.
  [[nodiscard]] const run::State* state(const std::string& name) const { return cluster.states.find(key(name)); }
  [[nodiscard]] std::uint64_t requests() const {
    std::uint64_t total = 0;
    for (const auto& [kind, count] : cluster.api.counts()) total += kind.first == "watch" ? 0 : count;
    return total;
  }
  static kube::Key key(const std::string& name) { return {.ns = simulation::kNamespace, .name = name}; }

  LogLines log;
  simulation::World world{1, false};
  simulation::ModelApi server{world};
  simulation::ProcessLoop loop{world, "kh-0"};
  simulation::Link link{world, server, loop, "kh-0", false};
  config::Settings settings{.podName = "kh-0", .podNamespace = simulation::kNamespace};
  Caches cluster{loop, link, settings};
};

/// The same, with a master that runs its khchecks.
struct MasteredCluster : ModelCluster {
  void becomeMaster() {
    runner.emplace(run::Runner::Parts{cluster.api, settings, cluster.checks, cluster.states, cluster.pods, gate},
                   [this] { return reporting; });
  }
  /// Adds a check, and returns its claim once its pod runs.
  run::Claim openRun(const std::string& name, const std::string& address = "10.0.0.1") {
    if (!runner) becomeMaster();
    add(name);
    advance(500ms);
    run::Claim claim = state(name)->claim.value();
    setPodStatus(claim.pod, JsonObject().text("phase", "Running").text("podIP", address).str());
    advance(100ms);
    return claim;
  }

  run::ReportingTarget reporting{.url = "http://kh/externalCheckStatus"};
  run::StartGate gate{loop, settings};
  std::optional<khcheck::Loops> runner;
};

}  // namespace kh::testing
