#pragma once

#include <list>
#include <map>
#include <set>

#include "simulation/replica.h"

namespace kh::simulation {

/// What the node did with the pod of one run.
struct Played {
  std::string pod;
  std::string workload;
  std::string uuid;
  /// The pod's image: `pass`, `once` (which never retries), `by-address`, `linger`, `fail`, `twice`, `hang` or `crash`.
  std::string script;
  std::string address;
  WallTime created;
  /// When its address may go to another pod.
  WallTime addressFreeAt;
  bool ended = false;
  bool deleting = false;
  /// The replicas that it has sent a report to.
  std::set<const Replica*> heardBy;
  /// At some time the Service had no endpoint for it.
  bool foundNobody = false;

  [[nodiscard]] bool live() const { return !ended && !deleting; }
  [[nodiscard]] bool healthy() const {
    return script == "pass" || script == "once" || script == "by-address" || script == "linger";
  }
};

/// Runs checker pods as their image says, and carries their reports through the Service.
class Node : public Pinned {
 public:
  Node(World& world, ModelApi& api, std::list<Replica>& replicas);

  /// The latest pod of that run, if it ever had one.
  [[nodiscard]] const Played* ofRun(const std::string& uuid) const;
  [[nodiscard]] const std::list<Played>& played() const { return played_; }

  /// A report was answered 200. The text is its error, or empty.
  Signal<const Played&, const std::string&> acknowledged;
  /// The share of reports that reach a v2 replica, in percent.
  std::size_t v2Share = 0;

 private:
  void see(const Change& change);
  void run(Played& pod);
  void work(Played& pod);
  void terminate(Played& pod);
  void exit(Played& pod, int code);
  /// Tries for 30 s, as Go's client does.
  void report(Played& pod, const std::string& error, WallTime giveUp, const std::function<void(bool)>& done);
  int reportToV2(const Played& pod, const std::string& error);

  World& world_;
  ModelApi& api_;
  std::list<Replica>& replicas_;
  std::list<Played> played_;
  std::map<std::string, Played*> byUid_;
  std::map<std::string, Played*> byRun_;
  Handle changes_;
};

}  // namespace kh::simulation
