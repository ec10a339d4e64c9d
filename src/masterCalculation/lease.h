#pragma once

#include "masterCalculation/alphabetical.h"
#include "masterCalculation/lease_record.h"

namespace kh::master {

/// The holder of a Lease is master. Expiry is measured on the observer's monotonic clock, from when it last saw the
/// Lease change, so no two clocks are compared. A holder that is frozen can act a moment past its term.
///
/// Where RBAC forbids Leases, the master is elected by name instead: no master at all would be worse.
class Lease final : public Election {
 public:
  Lease(kube::Api& api, Replicas& replicas, const config::Settings& settings, Channels channels);

  [[nodiscard]] ElectionState state() const override;
  void withdraw(std::function<void()> done) override;

 private:
  void reconsiderAfter(Duration delay);
  void reconsider();
  bool fallBackIfForbidden();
  void noteMaster(const std::string& name, const std::string& reason);
  void hold(const LeaseRecord* seen, const std::string& reason);
  void noteHeld(MonoTime asked, MonoTime vacantSince, const std::string& reason);
  void stepDown(const std::string& reason);
  void release();
  void finishWithdrawing();

  Loop& loop_;
  Replicas& replicas_;
  const config::Settings& settings_;
  Channels channels_;
  kube::Key key_;
  kube::Cache<LeaseRecord> cache_;
  ElectionState state_;
  MonoTime observedAt_;
  MonoTime nextAttempt_;
  bool withdrawn_ = false;
  std::function<void()> onWithdrawn_;
  std::optional<Alphabetical> fallback_;
  /// This timer is set for as long as this replica is master.
  Handle renewDeadline_;
  Handle timer_;
  Handle request_;
  Handle changes_;
  Handle access_;
};

}  // namespace kh::master
