#pragma once

#include <list>
#include <optional>

#include "operator/operator.h"
#include "operator/shutdown.h"
#include "simulation/link.h"

namespace kh::simulation {

class Replica;

/// A replica that the Service might choose; null if it has no endpoint.
Replica* chooseEndpoint(World& world, std::list<Replica>& replicas);

/// An operator pod: the production Operator in a process that can be killed, and the kubelet that probes it.
class Replica : public Immovable {
 public:
  Replica(World& world, ModelApi& api, std::list<Replica>& peers, config::Settings settings, bool stripPreconditions,
          std::function<std::unique_ptr<HttpClient>(ProcessLoop&)> connectToChat);

  void start();
  void kill();
  /// Deletes the pod, which then gets SIGTERM.
  void terminate();
  /// The new settings list the webhooks in another order.
  void reload();
  void freeze(bool frozen);
  /// `done` gets the status, or 0 if the connection breaks.
  void post(const http::Request& request, std::function<void(int)> done);

  [[nodiscard]] const std::string& name() const { return settings_.podName; }
  [[nodiscard]] bool retired() const { return retired_; }
  /// It is forced to be master, beside the elected one.
  [[nodiscard]] bool isGuest() const { return settings_.forceMaster; }
  [[nodiscard]] bool inService() const { return ready_ && !retired_; }
  /// Null unless it runs and can answer.
  [[nodiscard]] const Operator* process() const { return process_ && !loop.frozen() ? &*process_ : nullptr; }
  /// What it would show of the namespace that is promised anything. It must have a process.
  [[nodiscard]] status::Snapshot snapshot() const { return process()->snapshot({.namespaces = {kNamespace}}); }
  /// Whether it has been killed or frozen, and whether its link has failed.
  [[nodiscard]] bool downSince(WallTime time) const { return lastDown_ >= time; }
  [[nodiscard]] bool troubledSince(WallTime time) const;

  ProcessLoop loop;
  Link link;

  /// When it last was not cut off, or did not run: what it reads on waking may be old.
  WallTime lastConnected;

 private:
  void probe();

  World& world_;
  ModelApi& api_;
  std::list<Replica>& peers_;
  config::Settings settings_;
  std::function<std::unique_ptr<HttpClient>(ProcessLoop&)> connectToChat_;
  std::string address_;
  std::optional<Operator> process_;
  std::optional<Shutdown> shutdown_;
  std::list<std::shared_ptr<std::function<void(int)>>> callers_;
  WallTime lastDown_;
  bool ready_ = false;
  bool retired_ = false;
};

}  // namespace kh::simulation
