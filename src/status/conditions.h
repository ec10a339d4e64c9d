#pragma once

#include <map>
#include <set>

#include "status/feed.h"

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
    Feed& feed;
    const run::KindCaches& caches;
    /// False for a guest beside the cluster's own master, whose settings may differ.
    std::function<bool()> mayWrite;
  };

  explicit Conditions(Parts parts);

 private:
  struct Namespace {
    std::set<std::string> waiting;
    std::map<std::string, Handle> requests;
  };

  void review(const CheckStatus& row);
  /// The condition that should be written, or nothing if the stored one will do.
  [[nodiscard]] std::optional<run::Condition> changedCondition(const CheckStatus& row) const;
  void writeSoon();
  void write(const kube::Key& key, Namespace& ns);
  void finish(const kube::Key& key, const kube::Reply& reply);

  Parts parts_;
  Loop& loop_;
  std::map<std::string, Namespace> namespaces_;
  /// By UID: the latest generation that has had a result, while the check's status does not say so yet.
  ExpiringMap<std::string, std::int64_t> provenGenerations_;
  /// Namespaces in which a write has just got no verdict, and checks whose status a policy refuses.
  ExpiringMap<std::string> resting_;
  ExpiringMap<kube::Key> refused_;
  /// Until a write has been taken, two at a time find out whether any can be.
  bool supported_ = false;
  std::size_t underWay_ = 0;
  MonoTime nextProbe_;
  Handle writeTimer_;
  Handle updates_;
};

}  // namespace kh::status
