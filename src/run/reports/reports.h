#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "base/async/backoff.h"
#include "run/model/state_store.h"
#include "run/pods/pods.h"
#include "run/reports/judge.h"

namespace kh::run {

/// Who sent a report: the run's uuid if it gave one, and its address.
struct Sender {
  std::string uuid;
  std::string address;
  /// How long ago the sender showed who it is. A report counts from then.
  Duration underWay{};
  /// Another replica passed it on, so that time rests on two clocks.
  bool relayed = false;
};

struct Answer {
  enum class Status : std::uint8_t { Stored, Invalid, TooLate, TryAgain };
  Status status = Status::Stored;
  std::string why;
};

/// Takes reports, on any replica. Most clients never retry, so each report is held until it is stored or can never be.
/// A run's reports are stored one at a time, at a bounded rate, and the latest stands for those that wait.
class Reports : public Immovable {
 public:
  using Id = std::uint64_t;
  using OnAnswer = std::function<void(const Answer&)>;

  /// `waitingSenders` counts, by namespace, the connections that wait for an answer here or for another kind.
  Reports(kube::Api& api, Pods& pods, StateStore& store, std::string self, RefCounts<std::string>& waitingSenders);

  /// Answers once, within 25 s, and possibly before it returns.
  Id submit(Report report, Sender sender, OnAnswer answer);
  /// For a report that is still held: another replica has stored it.
  void noteStoredElsewhere(Id id) { finish(id, {}); }
  /// Whether this is the kind that the run belongs to, as far as the watch has shown.
  [[nodiscard]] bool knows(const std::string& uuid) const { return !pods_.withUuid(uuid).empty(); }
  /// False once the cluster is known not to have this kind, or not to let us read it.
  [[nodiscard]] bool mayBeInUse() const { return !store_.unavailable(); }
  /// Reports of known runs that are still to be stored.
  [[nodiscard]] std::size_t unstored() const { return held_.size() - unmatched_.size(); }

 private:
  struct Held {
    /// Gone once two later ones stand for it.
    std::optional<Report> report;
    Sender sender;
    WallTime arrived;
    MonoTime heldSince;
    /// Null once the sender has been told to try again.
    OnAnswer answer;
    /// Earlier reports of its run that it stands for. They get its answer, but if it is refused, the last has a turn.
    std::vector<Id> superseded;
    /// Empty until the run is known.
    kube::Key pod;
    kube::Key check;
    std::string uuid;
    bool stateConfirmed = false;
    bool podConfirmed = false;
    std::string trouble;
    Backoff backoff;
    Handle work;
    Handle patience;
    Handle notedInStore;
    Handle senderCounted;
  };

  void advance(Id id);
  void advanceAfter(Id id, Duration delay);
  void identify(Id id, Held& held);
  void joinQueue(Id id, Held& held);
  void leaveQueue(Id id, const Held& held);
  void supersede(Id earlier, Id later);
  [[nodiscard]] bool predates(const Held& held, const Pod& pod) const;
  [[nodiscard]] std::vector<const Pod*> candidates(const Held& held) const;
  void identifyByClaims();
  [[nodiscard]] std::vector<Id> unmatchedFrom(const std::string& name) const;
  void noteMatched(Id id);
  void matchWith(const Pod& pod);
  void searchForUnmatched();
  void endSearch(const kube::Reply& reply, Id newest);
  void carryOut(Id id, Held& held, const Verdict& verdict);
  kube::OnReply thenAdvance(Id id, bool Held::* confirmed);
  void retry(Id id, const kube::Reply& reply);
  void losePatience(Id id);
  void finish(Id id, const Answer& answer);
  void shedUnmatched();

  Loop& loop_;
  kube::ServerHealth& health_;
  Pods& pods_;
  StateStore& store_;
  std::string self_;
  RefCounts<std::string>& waitingSenders_;

  std::map<Id, Held> held_;
  Id lastId_ = 0;
  /// By run: the report that is being stored, and then those that wait for it.
  std::map<std::string, std::vector<Id>> queues_;
  /// The runs of which a report has just been answered.
  ExpiringMap<std::string> resting_;
  /// Held reports whose run is not known, with the uuid or address that they go by, and the same the other way.
  std::map<Id, std::string> unmatched_;
  std::set<std::pair<std::string, Id>> unmatchedBySender_;
  Handle search_;
  MonoTime nextSearch_;
  Handle podChanges_;
};

}  // namespace kh::run
