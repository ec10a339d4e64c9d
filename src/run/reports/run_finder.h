#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "run/model/state_store.h"
#include "run/pods/pods.h"
#include "run/reports/sender.h"

namespace kh::run {

/// The run that a report belongs to.
struct FoundRun {
  kube::Key check;
  kube::Key pod;
  std::string uuid;
};

/// Finds the run that sent a report, by its uuid or its address. The watch of pods may lag, so a report from an unknown
/// sender waits, and is refused only after a fresh list of the pods.
class RunFinder : public Immovable {
 public:
  /// One of the two is called for each report, possibly before find() returns.
  struct Listener {
    std::function<void(ReportId, FoundRun)> found;
    std::function<void(ReportId, const Answer&)> refused;
  };

  RunFinder(kube::Api& api, Pods& pods, const StateStore& store, Listener listener);

  void find(ReportId id, const Arrival& arrival);
  /// Stops looking for the run of that report.
  void forget(ReportId id);
  /// The number of reports whose run is not known yet.
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }
  /// Why the last list of pods gave no sure answer. Empty if it did.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Waiting {
    Arrival arrival;
    Handle nextLook;
  };

  [[nodiscard]] std::vector<const Pod*> candidates(const Arrival& arrival) const;
  [[nodiscard]] std::vector<ReportId> waitingFrom(const std::string& sender) const;
  /// Succeeds if exactly one pod can be the sender.
  bool findByPod(ReportId id, const Arrival& arrival);
  void findByClaims();
  void lookAgainFor(const Pod& pod);
  void listPodsSoon();
  /// `newest` is the last report that arrived before the list was asked for.
  void concludeFromList(const kube::Reply& reply, ReportId newest);
  void refuseIfUnknown(ReportId id, bool listIsSure);
  void refusePastLimit();
  void accept(ReportId id, FoundRun run);
  void refuse(ReportId id, const Answer& answer);

  Loop& loop_;
  kube::ServerHealth& health_;
  Pods& pods_;
  const StateStore& store_;
  Listener listener_;
  std::map<ReportId, Waiting> waiting_;
  /// An index of `waiting_`, by the sender's uuid or else its address.
  std::set<std::pair<std::string, ReportId>> bySender_;
  std::string trouble_;
  Handle listing_;
  MonoTime nextList_;
  Handle podChanges_;
};

}  // namespace kh::run
