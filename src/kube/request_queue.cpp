#include "kube/request_queue.h"

#include <algorithm>

namespace kh::kube {
namespace {

constexpr double kSmallestWindow = 8;
// A request that takes longer waits for a webhook, and must not fill a window that 429s have lowered.
constexpr Duration kHung = 2s;
constexpr std::size_t kMostEventsOfNamespace = 4;
constexpr Duration kShortestPause = 1s;
constexpr Duration kRememberTrouble = 1min;

}  // namespace

void RequestQueue::Window::halve(std::size_t inFlight, double least, MonoTime sentAt, MonoTime now) {
  // Those that were in flight together say the same thing once.
  if (sentAt <= loweredAt) return;
  size = std::max(least, std::min(size, static_cast<double>(inFlight)) / 2);
  loweredAt = now;
}

void RequestQueue::Window::grow() {
  size = std::min<double>(size + (1 / size), kMostInFlight);
}

RequestQueue::RequestQueue(Loop& loop, std::function<void(Id)> send)
    : loop_(loop), send_(std::move(send)), pacer_(loop), penalties_(loop, kRememberTrouble) {}

void RequestQueue::push(Id id, const Flow& flow, Priority priority) {
  // A master that let its Lease lapse would only add a failover to the server's load.
  if (priority == Priority::Election) {
    send_(id);
    return;
  }
  const auto queue = flows_.try_emplace(flow).first;
  queue->second.waiting.emplace(priority, id);
  requests_.emplace(id, Request{.flow = queue, .priority = priority});
}

void RequestQueue::erase(Id id) {
  const auto node = requests_.extract(id);
  if (!node) return;
  const Request& request = node.mapped();
  FlowQueue& queue = request.flow->second;
  if (request.sentAt) {
    --queue.inFlight;
    inFlight_.erase({*request.sentAt, id});
  } else {
    queue.waiting.erase({request.priority, id});
  }
  if (queue.inFlight == 0 && queue.waiting.empty()) flows_.erase(request.flow);
}

void RequestQueue::learn(Id id, const Outcome& outcome) {
  const auto found = requests_.find(id);
  if (found == requests_.end()) return;
  const Request& request = found->second;
  const auto& [flow, queue] = *request.flow;
  Penalty* const known = penalties_.find(flow);
  if (outcome.kind == Outcome::Kind::Answered) {
    pacer_.noteAnswer(flow, loop_.mono() - *request.sentAt);
    window_.grow();
    if (known == nullptr) return;
    known->window.grow();
    known->lastFailedSubject.clear();
    return;
  }

  Penalty penalty = known != nullptr ? *known : Penalty{};
  const std::string before = std::exchange(penalty.lastFailedSubject, outcome.subject);
  if (!before.empty() && before != outcome.subject) {
    penalty.pausedUntil = std::max(penalty.pausedUntil, loop_.mono() + std::max(outcome.retryAfter, kShortestPause));
  }
  if (outcome.kind == Outcome::Kind::Throttled) {
    penalty.window.halve(queue.inFlight, 1, *request.sentAt, loop_.mono());
    // A flow that gets nothing else says no more about the server.
    if (request.priority != Priority::Event && before.empty()) noteThrottled(request);
  }
  penalties_.add(flow, std::move(penalty));
}

/// One namespace's 429 may be its own webhook's. Two at once are the server's.
void RequestQueue::noteThrottled(const Request& request) {
  const MonoTime now = loop_.mono();
  const std::string& ns = request.flow->first.ns;
  const bool recent = std::exchange(lastThrottledAt_, now) > now - kShortestPause;
  if (std::exchange(lastThrottledNamespace_, ns) != ns && recent) {
    window_.halve(inFlight_.size(), kSmallestWindow, *request.sentAt, now);
  }
}

bool RequestQueue::hasRoom(const Flows::value_type& flow, const Room& room, MonoTime& retryAt) const {
  const FlowQueue& queue = flow.second;
  if (queue.waiting.empty() || (queue.waiting.begin()->first == Priority::Event) != room.forEvents) return false;
  if (room.wait && room.wait->holdsUp(flow.first.ns)) return false;

  // No flow takes more than it leaves, so one whose requests hang cannot fill the window.
  if (queue.inFlight >= room.free) return false;
  if (room.forEvents && (queue.inFlight >= kMostEventsOfNamespace || inFlight_.size() >= room.free)) return false;
  const Penalty* penalty = penalties_.find(flow.first);
  if (penalty == nullptr) return true;
  if (penalty->pausedUntil <= loop_.mono()) return queue.inFlight < static_cast<std::size_t>(penalty->window.size);
  retryAt = std::min(retryAt, penalty->pausedUntil);
  return false;
}

std::optional<RequestQueue::Id> RequestQueue::choose(const Room& room, MonoTime& retryAt) const {
  const Flows::value_type* best = nullptr;
  auto next = flows_.lower_bound({.ns = turn_ + '\0'});
  for (std::size_t seen = 0; seen < flows_.size(); ++seen, ++next) {
    if (next == flows_.end()) next = flows_.begin();
    if (best != nullptr && best->first.ns != next->first.ns) break;
    if (!hasRoom(*next, room, retryAt)) continue;
    if (best == nullptr || *next->second.waiting.begin() < *best->second.waiting.begin()) best = &*next;
  }
  return best != nullptr ? std::optional(best->second.waiting.begin()->second) : std::nullopt;
}

void RequestQueue::send(Id id) {
  Request& request = requests_.at(id);
  auto& [flow, queue] = *request.flow;
  queue.waiting.erase({request.priority, id});
  ++queue.inFlight;

  request.sentAt = loop_.mono();
  inFlight_.emplace(*request.sentAt, id);
  request.paced = pacer_.noteSent(flow);
  send_(id);
}

void RequestQueue::dispatch() {
  const MonoTime now = loop_.mono();
  if (lastThrottledAt_ < now - kRememberTrouble) window_ = {};
  MonoTime retryAt = MonoTime::max();
  while (inFlight_.size() < requests_.size()) {
    const std::optional<Pacer::Wait> wait = pacer_.wait();
    if (wait) retryAt = std::min(retryAt, wait->until);
    if (wait && wait->forBusiest && wait->forOthers) break;
    const auto active =
        static_cast<std::size_t>(std::distance(inFlight_.lower_bound({now - kHung + 1ns, 0}), inFlight_.end()));
    const std::size_t free =
        std::min(inFlightLimit() - std::min(active, inFlightLimit()), kMostInFlight - inFlight_.size());
    std::optional<Id> next = choose({.free = free, .wait = wait}, retryAt);
    if (!next && !wait) next = choose({.free = free, .forEvents = true}, retryAt);
    if (!next) {
      if (active > 0) retryAt = std::min(retryAt, now + kHung);
      break;
    }
    // Those that the pacer held up keep their turn.
    if (!wait || !wait->forOthers) turn_ = requests_.at(*next).flow->first.ns;
    send(*next);
  }
  timer_ = retryAt == MonoTime::max() ? Handle() : loop_.after(retryAt - now, [this] { dispatch(); });
}

std::map<std::string, NamespaceLoad> RequestQueue::loads() const {
  std::map<std::string, NamespaceLoad> loads;
  for (const auto& [flow, queue] : flows_) {
    NamespaceLoad& load = loads[flow.ns];
    load.waiting += queue.waiting.size();
    load.inFlight += queue.inFlight;
    const Penalty* penalty = penalties_.find(flow);
    if (penalty != nullptr && penalty->pausedUntil > loop_.mono()) ++load.pausedFlows;
  }
  return loads;
}

}  // namespace kh::kube
