#pragma once

#include <map>
#include <string>

#include "base/backoff.h"
#include "config/settings.h"
#include "run/decide.h"
#include "run/pod_template.h"
#include "run/pods.h"
#include "run/source.h"
#include "run/start_gate.h"

namespace kh::run {

/// The master's work for one kind: for each workload, gathers the facts, asks decide() and carries out the answer,
/// one request at a time. Destroying it stops all that, and leaves open runs to the next master.
class Runner : public Pinned {
 public:
  struct Parts {
    kube::Api& api;
    const config::Settings& settings;
    Source& source;
    Store& store;
    Pods& pods;
    StartGate& gate;
  };

  /// `reporting` says where this kind's pods report just now.
  Runner(const Parts& parts, std::function<ReportingTarget()> reporting);

  /// Decides anew for every workload: when a cache has been filled, or the wall clock has jumped.
  void wakeAll();
  /// How long the latest decision took.
  [[nodiscard]] Duration lastTurn() const { return lastTurn_; }
  /// Adds, by namespace, the workloads whose last request failed.
  void countBackingOff(std::map<std::string, std::size_t>& counts) const;

 private:
  struct Entry {
    /// The run that the memory is about.
    std::string uuid;
    Memory memory;
    Backoff backoff;
    std::string lastComplaint;
    bool admitted = false;
    /// With --only: the first run, which does not wait for the schedule, has been claimed.
    bool forced = false;
    Handle timer;
    Handle request;
    Handle placeAtGate;
    /// That place, from the claim until the pod is made.
    Handle starting;
    Handle expectedAtGate;
    Handle slot;
  };
  /// One workload's turn.
  struct Turn {
    const kube::Key& key;
    Entry& entry;
    const Facts& facts;
  };

  void wake(const kube::Key& key);
  void wakeAfter(const kube::Key& key, Entry& entry, Duration delay);
  void takeTurn(const kube::Key& key);
  Facts gather(const Workload& workload, Entry& entry);
  void holdSlotWhileOpen(const Turn& turn);
  Handle write(const Facts& facts, State next, kube::Priority priority, kube::OnReply done) const;
  /// Ends the request, lets `learn` see the reply, and goes on: at once after a success, else after a wait.
  kube::OnReply thenGoOn(const Turn& turn, const std::string& what,
                         std::function<bool(Entry&, const kube::Reply&)> learn);
  kube::OnReply thenLog(const Turn& turn, const std::string& what, const std::string& done);

  void perform(const Turn& turn, const action::Wait& wait);
  void perform(const Turn& turn, const Start& start);
  void perform(const Turn& turn, const action::Store& store);
  void perform(const Turn& turn, const action::CreatePod& create);
  void perform(const Turn& turn, const action::DeletePod& removal);
  void perform(const Turn& turn, const action::SetPhase& change);
  void perform(const Turn& turn, const action::ReadPod& read);
  void perform(const Turn& turn, const action::ReadNamespace& read);
  void perform(const Turn& turn, const action::ReadWorkload& read);
  void perform(const Turn& turn, const action::ReadState& read);

  Parts parts_;
  Loop& loop_;
  std::function<ReportingTarget()> reporting_;
  MonoTime masterSince_;
  Duration lastTurn_{};
  std::map<kube::Key, Entry> entries_;
  std::vector<Handle> subscriptions_;
};

}  // namespace kh::run
