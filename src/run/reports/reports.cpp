#include "run/reports/reports.h"

#include <algorithm>

#include "base/log.h"
#include "run/model/claims.h"

namespace kh::run {
namespace {

// Go's check client gives up after 30 s.
constexpr Duration kPatience = 25s;
// No outage is worth a stale report from a pod that we never identified.
constexpr Duration kLongestHoldOfUnmatched = 10min;
// The watch usually needs less than this, and one search then serves all who wait, however many they are.
constexpr Duration kWaitForWatch = 200ms;
constexpr Duration kBetweenSearches = 1s;
// A kubelet publishes a pod's address a few seconds after its containers start.
constexpr Duration kWaitForAddress = 10s;
// Short, so that held reports are stored before the master gives up on them after an outage.
constexpr Duration kLongestRetryWait = 2s;
// A pod that did not clearly outlive the report's arrival may have passed its address on to the true sender.
constexpr Duration kClockDifference = 1s;
// Nor did a pod send it that was created this much later.
constexpr Duration kAddressReuse = 5s;
// Each may hold one of the server's 1,024 connections.
constexpr std::size_t kMostUnmatched = 256;
constexpr std::size_t kMostWaitingSenders = 640;
constexpr std::size_t kMostSuperseded = 64;
// Bounds the requests that a pod which reports in a loop can cause.
constexpr Duration kBetweenReportsOfRun = 500ms;

std::string describe(const Report& report) {
  return report.errors.empty() ? "passed" : "failed: " + quote(report.errors.front());
}

}  // namespace

Reports::Reports(kube::Api& api, Pods& pods, StateStore& store, std::string self,
                 RefCounts<std::string>& waitingSenders)
    : loop_(api.loop()),
      health_(api.health()),
      pods_(pods),
      store_(store),
      self_(std::move(self)),
      waitingSenders_(waitingSenders),
      resting_(loop_, kBetweenReportsOfRun),
      podChanges_(pods.cache().onChange([this](const Pod*, const Pod* now) {
        if (now != nullptr) matchWith(*now);
      })) {}

Reports::Id Reports::submit(Report report, Sender sender, OnAnswer answer) {
  const Id id = ++lastId_;
  const WallTime arrived = after(loop_.wall(), -sender.underWay);
  held_.emplace(id, Held{.report = std::move(report),
                         .sender = std::move(sender),
                         .arrived = arrived,
                         .heldSince = loop_.mono(),
                         .answer = std::move(answer),
                         .patience = loop_.after(kPatience, [this, id] { losePatience(id); })});
  advance(id);
  shedUnmatched();
  return id;
}

/// Clocks alone are not trusted to tell that: the report must also have been held for long enough.
bool Reports::predates(const Held& held, const Pod& pod) const {
  return held.sender.underWay + (loop_.mono() - held.heldSince) > kAddressReuse &&
         pod.meta.created > after(held.arrived, kAddressReuse);
}

std::vector<const Pod*> Reports::candidates(const Held& held) const {
  if (!held.sender.uuid.empty()) return pods_.withUuid(held.sender.uuid);
  std::vector<const Pod*> pods = pods_.at(held.sender.address);
  // While we held the report, its address may have gone to a newer pod.
  std::erase_if(pods, [&](const Pod* pod) { return predates(held, *pod); });
  return pods;
}

/// For a report that we held while its pod came and went.
void Reports::identifyByClaims() {
  store_.forEach([this](const State& state) {
    if (!state.claim || state.claim->hasReport()) return;
    for (const Id id : unmatchedFrom(state.uuid)) {
      Held& held = held_.at(id);
      const bool late = held.arrived > closesAt(state, nullptr);
      if (late && state.claim->outcome == Outcome::ExecutionError) {
        finish(id, {.status = Answer::Status::TooLate, .why = "the run is over: it failed, or its deadline passed"});
      }
      if (late) continue;
      held.pod = {.ns = state.meta.key.ns, .name = state.claim->pod};
      held.check = state.meta.key;
      held.uuid = state.uuid;
      joinQueue(id, held);
    }
  });
}

std::vector<Reports::Id> Reports::unmatchedFrom(const std::string& name) const {
  std::vector<Id> ids;
  for (auto each = unmatchedBySender_.lower_bound({name, 0}); each != unmatchedBySender_.end() && each->first == name;
       ++each) {
    ids.push_back(each->second);
  }
  return ids;
}

void Reports::advanceAfter(Id id, Duration delay) {
  held_.at(id).work = loop_.after(delay, [this, id] { advance(id); });
}

void Reports::identify(Id id, Held& held) {
  const std::string& name = held.sender.uuid.empty() ? held.sender.address : held.sender.uuid;
  const std::vector<const Pod*> pods = candidates(held);
  if (pods.size() != 1) {
    if (unmatched_.emplace(id, name).second) unmatchedBySender_.emplace(name, id);
    searchForUnmatched();
    return;
  }
  held.pod = pods.front()->meta.key;
  held.check = pods.front()->checkKey();
  held.uuid = pods.front()->uuid;
  joinQueue(id, held);
}

void Reports::joinQueue(Id id, Held& held) {
  noteMatched(id);
  held.work = {};
  held.notedInStore = store_.holdReport(held.check);
  // No namespace takes more than it leaves.
  if (held.answer && waitingSenders_.of(held.check.ns) + waitingSenders_.total() >= kMostWaitingSenders) {
    held.trouble = "this namespace has its share of the 640 reports that may wait";
    held.patience = loop_.after(0s, [this, id] { losePatience(id); });
  } else if (held.answer) {
    held.senderCounted = waitingSenders_.add(held.check.ns);
  }
  std::vector<Id>& queue = queues_[held.uuid];
  if (queue.empty()) advanceAfter(id, resting_.contains(held.uuid) ? kBetweenReportsOfRun : 0s);
  // The first is never superseded, so that a later report which is refused cannot take it along.
  const Held* waiting = queue.size() > 1 ? &held_.at(queue.back()) : nullptr;
  const bool sameSender = waiting != nullptr && ((!held.sender.uuid.empty() && !waiting->sender.uuid.empty()) ||
                                                 std::chrono::abs(held.arrived - waiting->arrived) < kAddressReuse);
  if (!sameSender) {
    queue.push_back(id);
  } else if (held.arrived < waiting->arrived) {
    supersede(id, queue.back());
  } else {
    supersede(std::exchange(queue.back(), id), id);
  }
}

void Reports::leaveQueue(Id id, const Held& held) {
  const auto queue = queues_.find(held.uuid);
  if (queue == queues_.end()) return;
  const bool wasFirst = queue->second.front() == id;
  std::erase(queue->second, id);
  if (wasFirst) resting_.add(held.uuid);
  if (queue->second.empty()) {
    queues_.erase(queue);
  } else if (wasFirst) {
    advanceAfter(queue->second.front(), kBetweenReportsOfRun);
  }
}

void Reports::supersede(Id earlier, Id later) {
  Held& held = held_.at(earlier);
  std::vector<Id>& all = held_.at(later).superseded;
  all.insert(all.end(), held.superseded.begin(), held.superseded.end());
  held.superseded.clear();
  std::erase_if(all, [this](Id id) { return !held_.contains(id); });
  for (const Id id : all) held_.at(id).report.reset();
  all.push_back(earlier);
  while (all.size() > kMostSuperseded) {
    finish(all.front(), {.status = Answer::Status::TryAgain,
                         .why = "more than the limit of 64 reports of this run wait, and the latest will be stored"});
    all.erase(all.begin());
  }
}

void Reports::noteMatched(Id id) {
  const auto entry = unmatched_.extract(id);
  if (entry) unmatchedBySender_.erase({entry.mapped(), id});
}

void Reports::matchWith(const Pod& pod) {
  if (unmatched_.empty()) return;
  std::vector<std::string> names = pod.addresses;
  names.push_back(pod.uuid);
  for (const std::string& name : names) {
    for (const Id id : unmatchedFrom(name)) advanceAfter(id, 0s);
  }
}

void Reports::searchForUnmatched() {
  if (search_ || unmatched_.empty()) return;
  search_ = loop_.after(std::max(kWaitForWatch, nextSearch_ - loop_.mono()), [this] {
    search_ = {};
    if (unmatched_.empty()) return;
    search_ = pods_.rereadUnfinished([this, newest = lastId_](const kube::Reply& reply) { endSearch(reply, newest); });
  });
}

void Reports::endSearch(const kube::Reply& reply, Id newest) {
  nextSearch_ = loop_.mono() + std::max(kBetweenSearches, reply.retryAfter);
  // A report that waits for the list may be any run's, unless it has a uuid that the claims would show.
  const auto mayBeOfAnyRun = [this](Id id) { return held_.at(id).sender.uuid.empty() || !store_.current(); };
  if (reply.unavailable() && std::ranges::any_of(std::views::keys(unmatched_), mayBeOfAnyRun))
    health_.noteReportingGap();
  const bool sure = reply.ok() && pods_.cache().hasSynced() && pods_.cache().problem().empty() && store_.current();
  identifyByClaims();
  for (auto next = unmatched_.begin(); next != unmatched_.end() && next->first <= newest;) {
    const Id id = (next++)->first;
    Held& held = held_.at(id);
    const Duration age = loop_.mono() - held.heldSince;
    const std::size_t matches = candidates(held).size();
    const bool mayGetAddress = held.sender.uuid.empty() && pods_.anyAwaitsAddress() && age < kWaitForAddress;
    held.trouble = reply.ok() ? pods_.cache().problem() : reply.message;
    if (matches == 1) {
      advance(id);
    } else if (!held.sender.uuid.empty() && (sure || age > kLongestHoldOfUnmatched)) {
      finish(id, {.status = Answer::Status::Invalid, .why = "no open run has the uuid in the kh-run-uuid header"});
    } else if ((sure && !mayGetAddress) || age > kLongestHoldOfUnmatched) {
      finish(id, {.status = Answer::Status::Invalid,
                  .why = std::string(matches == 0 ? "no live checker pod has" : "several checker pods have") +
                         " the address " + held.sender.address +
                         "; send $KH_RUN_UUID in the kh-run-uuid header, as a pod with hostNetwork must"});
    }
  }
  search_ = {};
  searchForUnmatched();
}

void Reports::advance(Id id) {
  Held& held = held_.at(id);
  held.work = {};
  if (held.pod.name.empty()) {
    identify(id, held);
    return;
  }

  const Pod* pod = pods_.ofRun(held.check, held.uuid);
  if (held.sender.uuid.empty()) {
    // Addresses are reused, so a stale cache could credit the report to another check.
    if (!held.podConfirmed) {
      carryOut(id, held, verdict::ReadPod{});
      return;
    }
    if (pod == nullptr || (pod->termination && pod->termination->finishedAt < after(held.arrived, kClockDifference))) {
      leaveQueue(id, held);
      held.pod = {};
      held.notedInStore = {};
      held.podConfirmed = held.stateConfirmed = false;
      retry(id, {});
      return;
    }
  }
  carryOut(id, held,
           judge({.report = *held.report,
                  .check = held.check,
                  .uuid = held.uuid,
                  .arrived = held.arrived,
                  .senderLeft = !held.answer,
                  .relayed = held.sender.relayed,
                  .state = store_.find(held.check),
                  .stateConfirmed = held.stateConfirmed,
                  .pod = pod,
                  .podConfirmed = held.podConfirmed,
                  .podInterrupted = pods_.interrupted(held.uuid),
                  .predatesPod = pod != nullptr && predates(held, *pod),
                  .self = self_,
                  .orphaned = !store_.hasPlaceFor(held.check, pod != nullptr ? pod->ownerUid : "")}));
}

void Reports::carryOut(Id id, Held& held, const Verdict& verdict) {
  constexpr kube::Priority kPriority = kube::Priority::Report;
  if (const auto* store = std::get_if<verdict::Store>(&verdict)) {
    held.work = store_.write(store->state, kPriority, [this, id](const kube::Reply& reply) {
      Held& stored = held_.at(id);
      if (!reply.ok()) {
        // It may be for their size, and numbers must never cost the result.
        if (reply.status == 400 || reply.status == 403 || reply.status == 413 || reply.status == 422)
          stored.report->measurements = allDropped(stored.report->measurements);
        retry(id, reply);
        return;
      }
      log::info(stored.check.str() + ": pod " + stored.pod.name + " reported that it " + describe(*stored.report));
      finish(id, {});
    });
  } else if (const auto* refusal = std::get_if<verdict::Refuse>(&verdict)) {
    finish(id, {.status = refusal->tooLate ? Answer::Status::TooLate : Answer::Status::Invalid, .why = refusal->why});
  } else if (std::holds_alternative<verdict::AlreadyStored>(verdict)) {
    finish(id, {});
  } else if (std::holds_alternative<verdict::ReadState>(verdict)) {
    held.work = store_.reread(held.check, kPriority, thenAdvance(id, &Held::stateConfirmed));
  } else if (std::holds_alternative<verdict::ReadPod>(verdict)) {
    held.work = pods_.cache().reread(held.pod, kPriority, thenAdvance(id, &Held::podConfirmed));
  } else {
    retry(id, {.message = "no master has adopted the run yet"});
  }
}

kube::OnReply Reports::thenAdvance(Id id, bool Held::* confirmed) {
  return [this, id, confirmed](const kube::Reply& reply) {
    held_.at(id).*confirmed = reply.ok();
    if (reply.ok()) {
      advance(id);
    } else {
      retry(id, reply);
    }
  };
}

void Reports::retry(Id id, const kube::Reply& reply) {
  Held& held = held_.at(id);
  held.trouble = reply.message;
  advanceAfter(id, std::max(held.backoff.next(loop_, kLongestRetryWait), reply.retryAfter));
}

void Reports::losePatience(Id id) {
  Held& held = held_.at(id);
  const std::string why = held.trouble.empty() ? "the API server does not answer" : held.trouble;
  if (!held.pod.name.empty()) log::warning(held.check.str() + ": still trying to store a report: " + why);
  held.senderCounted = {};
  std::exchange(held.answer, nullptr)(
      {.status = Answer::Status::TryAgain, .why = "the report is not stored yet, and we go on trying: " + why});
}

void Reports::finish(Id id, const Answer& answer) {
  noteMatched(id);
  auto node = held_.extract(id);
  if (!node) return;
  leaveQueue(id, node.mapped());
  if (node.mapped().answer) node.mapped().answer(answer);
  std::vector<Id>& earlier = node.mapped().superseded;
  const auto last = earlier.empty() ? held_.end() : held_.find(earlier.back());
  if (answer.status != Answer::Status::Stored && last != held_.end() && last->second.report) {
    last->second.superseded.assign(earlier.begin(), earlier.end() - 1);
    joinQueue(last->first, last->second);
    return;
  }
  for (const Id each : earlier) finish(each, answer);
}

/// Anyone can send a report that matches no run, so only those are ever dropped: the oldest from the address that has
/// the most.
void Reports::shedUnmatched() {
  if (unmatched_.size() <= kMostUnmatched) return;
  Id choice = 0;
  std::map<std::string_view, std::size_t> counts;
  std::size_t most = 0;
  for (const Id id : unmatched_ | std::views::keys | std::views::reverse) {
    const std::size_t count = ++counts[held_.at(id).sender.address];
    if (count >= most) choice = id;
    most = std::max(most, count);
  }
  finish(choice, {.status = Answer::Status::TryAgain,
                  .why = "the reports that wait are past the limit of 256 from unknown runs"});
}

}  // namespace kh::run
