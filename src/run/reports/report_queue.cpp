#include "run/reports/report_queue.h"

namespace kh::run {
namespace {

// Bounds the requests that a pod which reports in a loop can cause.
constexpr Duration kBetweenReportsOfRun = 500ms;
constexpr std::size_t kMostSuperseded = 64;

/// Two reports that were matched by address, and came far apart, may be from two pods.
bool haveSameSender(const Arrival& one, const Arrival& other) {
  return (!one.sender.uuid.empty() && !other.sender.uuid.empty()) ||
         std::chrono::abs(one.at - other.at) < kAddressReuse;
}

}  // namespace

ReportQueue::ReportQueue(Loop& loop, Listener listener)
    : loop_(loop), listener_(std::move(listener)), resting_(loop, kBetweenReportsOfRun) {}

void ReportQueue::add(ReportId id, const std::string& runUuid, const Arrival& arrival) {
  Entry& entry = entries_[id];
  entry.runUuid = runUuid;
  entry.arrival = arrival;
  enqueue(id);
}

void ReportQueue::enqueue(ReportId id) {
  const Entry& entry = entries_.at(id);
  Run& run = runs_[entry.runUuid];
  if (run.queue.empty()) giveTurnAfter(run, resting_.contains(entry.runUuid) ? kBetweenReportsOfRun : 0s);
  // The report that has the turn is never superseded, so a later report that is refused cannot take it along.
  const Entry* waiting = run.queue.size() > 1 ? &entries_.at(run.queue.back()) : nullptr;
  if (waiting == nullptr || !haveSameSender(entry.arrival, waiting->arrival)) {
    run.queue.push_back(id);
  } else if (entry.arrival.at < waiting->arrival.at) {
    supersede(id, run.queue.back());
  } else {
    supersede(std::exchange(run.queue.back(), id), id);
  }
}

void ReportQueue::giveTurnAfter(Run& run, Duration delay) {
  run.nextTurn = loop_.after(delay, [this, &run] { listener_.onTurn(run.queue.front()); });
}

void ReportQueue::supersede(ReportId earlier, ReportId later) {
  std::vector<ReportId>& all = entries_.at(later).superseded;
  for (const ReportId id : std::exchange(entries_.at(earlier).superseded, {})) all.push_back(id);
  std::erase_if(all, [this](ReportId id) { return !entries_.contains(id); });
  for (const ReportId id : all) {
    entries_.at(id).obsolete = true;
    listener_.onObsolete(id);
  }
  all.push_back(earlier);
  while (all.size() > kMostSuperseded) {
    answer(all.front(), {.status = Answer::Status::TryAgain,
                         .why = "more than the limit of 64 reports of this run wait, and the latest will be stored"});
    all.erase(all.begin());
  }
}

void ReportQueue::withdraw(ReportId id) {
  const auto found = runs_.find(entries_.at(id).runUuid);
  if (found == runs_.end()) return;
  Run& run = found->second;
  const bool hadTurn = run.queue.front() == id;
  std::erase(run.queue, id);
  if (hadTurn) resting_.add(found->first);
  if (run.queue.empty()) {
    runs_.erase(found);
  } else if (hadTurn) {
    giveTurnAfter(run, kBetweenReportsOfRun);
  }
}

void ReportQueue::answer(ReportId id, const Answer& answer) {
  std::vector<ReportId> superseded;
  if (entries_.contains(id)) {
    withdraw(id);
    superseded = std::move(entries_.extract(id).mapped().superseded);
  }
  listener_.onAnswer(id, answer);
  const auto last = superseded.empty() ? entries_.end() : entries_.find(superseded.back());
  if (answer.status != Answer::Status::Stored && last != entries_.end() && !last->second.obsolete) {
    last->second.superseded.assign(superseded.begin(), superseded.end() - 1);
    enqueue(last->first);
    return;
  }
  for (const ReportId each : superseded) this->answer(each, answer);
}

}  // namespace kh::run
