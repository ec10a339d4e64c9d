#pragma once

#include <array>
#include <map>
#include <set>

#include "config/settings.h"
#include "status/check_state.h"
#include "status/write_refusals.h"

namespace kh::status {

/// What the resource's status should say. `provenGeneration` is the latest spec that has had a result: a pass must not
/// be taken for one of a spec that has yet to run.
run::Condition conditionOf(const CheckStatus& row, std::int64_t provenGeneration, WallTime now);

/// The master's work for one kind: keeps the state and the condition `Healthy` in each resource's status, and writes
/// only when they change. Where the CRD has no status, or we may not write it, it asks again every five minutes.
class Conditions : public Immovable {
 public:
  struct Parts {
    kube::Api& api;
    const config::Settings& settings;
    const run::KindCaches& caches;
    const khcheck::DependencyGraph& dependencies;
    const WriteRefusals& refusals;
    /// False for a guest beside the cluster's own master, whose settings may differ.
    std::function<bool()> mayWrite;
  };

  explicit Conditions(Parts parts);

 private:
  struct Namespace {
    std::set<std::string> waiting;
    std::map<std::string, Handle> requests;
  };

  void noteChange(const kube::Key& key);
  /// States also change with time alone, and a write that failed is tried again from here.
  void sweep();
  void writeSoon();
  void write(const kube::Key& key, Namespace& ns);
  void finish(const kube::Key& key, const kube::Reply& reply);

  Parts parts_;
  Loop& loop_;
  std::map<std::string, Namespace> namespaces_;
  /// By UID, where it is ahead of the status.
  ExpiringMap<std::string, std::int64_t> provenGenerations_;
  /// Namespaces in which a write has just got no verdict, and checks whose status a policy refuses.
  ExpiringMap<std::string> resting_;
  ExpiringMap<kube::Key> refused_;
  /// Until a write has been taken, two at a time find out whether any can be.
  bool supported_ = false;
  std::size_t underWay_ = 0;
  MonoTime nextProbe_;
  kube::Key swept_;
  Handle sweepTimer_;
  Handle writeTimer_;
  std::array<Handle, 2> subscriptions_;
};

}  // namespace kh::status
