#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/async/expiring_map.h"
#include "run/reports/sender.h"

namespace kh::run {

/// Lets the reports of one run be stored one at a time, and at a bounded rate. The last report of a run wins, so a
/// report that is still waiting is *superseded* by a later one: it is not stored, and gets the later one's answer.
class ReportQueue : public Immovable {
 public:
  struct Listener {
    /// The report may be stored now.
    std::function<void(ReportId)> onTurn;
    /// The report will never get a turn, so its body can be freed.
    std::function<void(ReportId)> onObsolete;
    /// The report has left the queue, and gets this answer.
    std::function<void(ReportId, const Answer&)> onAnswer;
  };

  ReportQueue(Loop& loop, Listener listener);

  void add(ReportId id, const std::string& runUuid, const Arrival& arrival);
  /// Takes out a report that turned out not to be its run's. It can be added again.
  void withdraw(ReportId id);
  /// Answers the report, and those that it superseded. If it was refused, the last of those gets a turn instead.
  void answer(ReportId id, const Answer& answer);

 private:
  struct Entry {
    std::string runUuid;
    Arrival arrival;
    /// Oldest first.
    std::vector<ReportId> superseded;
    bool obsolete = false;
  };
  struct Run {
    /// The first report is the one that has the turn.
    std::vector<ReportId> queue;
    Handle nextTurn;
  };

  void enqueue(ReportId id);
  void giveTurnAfter(Run& run, Duration delay);
  void supersede(ReportId earlier, ReportId later);

  Loop& loop_;
  Listener listener_;
  std::map<ReportId, Entry> entries_;
  /// By uuid.
  std::map<std::string, Run> runs_;
  /// The uuids of the runs that have just had a turn.
  ExpiringMap<std::string> resting_;
};

}  // namespace kh::run
