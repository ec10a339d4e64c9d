#include "kube/request_queue.h"

#include <algorithm>

namespace kh::kube {
namespace {

// A request that takes longer is waiting for an admission webhook, and must not fill a limit that 429s have lowered.
constexpr Duration kHung = 2s;
constexpr Duration kShortestPause = 1s;
constexpr Duration kRememberTrouble = 1min;
// Time alone can make room for a waiting request: a pause ends, or a request in flight comes to count as hung.
constexpr Duration kRecheck = 100ms;

}  // namespace

void RequestQueue::Window::halve(std::size_t inFlight, MonoTime sentAt, MonoTime now) {
  // Requests that were in flight together met the same overload, so their 429s count once.
  if (sentAt <= halvedAt) return;
  size = std::max(least, std::min(size, static_cast<double>(inFlight)) / 2);
  halvedAt = now;
}

void RequestQueue::Window::grow() {
  size = std::min(size + (1 / size), most);
}

RequestQueue::RequestQueue(Loop& loop, std::function<void(Id)> send)
    : loop_(loop), send_(std::move(send)), penalties_(loop, kRememberTrouble) {}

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
    penalty.window.halve(queue.inFlight, *request.sentAt, loop_.mono());
    // Events have rate limits of their own, and a flow's repeated 429s may be its own quota. Neither shows an overload.
    if (request.priority != Priority::Event && before.empty()) noteThrottled(request);
  }
  penalties_.add(flow, std::move(penalty));
}

/// One namespace's 429 may come from its own webhook, so the global limit halves only when two get 429 at once.
void RequestQueue::noteThrottled(const Request& request) {
  const MonoTime now = loop_.mono();
  const std::string& ns = request.flow->first.ns;
  const bool recent = std::exchange(lastThrottledAt_, now) > now - kShortestPause;
  if (std::exchange(lastThrottledNamespace_, ns) != ns && recent) {
    window_.halve(inFlight_.size(), *request.sentAt, now);
  }
}

std::size_t RequestQueue::freePlaces() const {
  const auto firstNotHung = inFlight_.lower_bound({loop_.mono() - kHung + 1ns, 0});
  const auto notHung = static_cast<std::size_t>(std::distance(firstNotHung, inFlight_.end()));
  return std::min(inFlightLimit() - std::min(notHung, inFlightLimit()), kMostInFlight - inFlight_.size());
}

bool RequestQueue::isPaused(const Flow& flow) const {
  const Penalty* penalty = penalties_.find(flow);
  return penalty != nullptr && penalty->pausedUntil > loop_.mono();
}

bool RequestQueue::maySend(const Flow& flow, const FlowQueue& queue, std::size_t free) const {
  if (queue.waiting.empty() || isPaused(flow)) return false;
  // No namespace takes more places than it leaves free, so a flood or a dead webhook cannot take them all.
  if (inFlightByNamespace_.of(flow.ns) >= free) return false;
  const Penalty* penalty = penalties_.find(flow);
  return queue.inFlight < (penalty != nullptr ? penalty->window.limit() : kMostInFlightOfFlow);
}

std::optional<RequestQueue::Id> RequestQueue::choose() const {
  const std::size_t free = freePlaces();
  const Flows::value_type* best = nullptr;
  auto next = flows_.lower_bound({.ns = turn_ + '\0'});
  for (std::size_t seen = 0; seen < flows_.size(); ++seen, ++next) {
    if (next == flows_.end()) next = flows_.begin();
    const auto& [flow, queue] = *next;
    if (best != nullptr && best->first.ns != flow.ns) break;
    if (!maySend(flow, queue, free)) continue;
    if (best == nullptr || *queue.waiting.begin() < *best->second.waiting.begin()) best = &*next;
  }
  return best != nullptr ? std::optional(best->second.waiting.begin()->second) : std::nullopt;
}

void RequestQueue::send(Id id) {
  Request& request = requests_.at(id);
  auto& [flow, queue] = *request.flow;
  queue.waiting.erase({request.priority, id});
  ++queue.inFlight;
  turn_ = flow.ns;

  request.sentAt = loop_.mono();
  request.counted = inFlightByNamespace_.add(flow.ns);
  inFlight_.emplace(*request.sentAt, id);
  send_(id);
}

void RequestQueue::dispatch() {
  if (lastThrottledAt_ < loop_.mono() - kRememberTrouble) window_.size = window_.most;
  while (const std::optional<Id> next = choose()) send(*next);
  const bool anyWaiting = inFlight_.size() < requests_.size();
  timer_ = anyWaiting ? loop_.after(kRecheck, [this] { dispatch(); }) : Handle();
}

std::map<std::string, NamespaceLoad> RequestQueue::loads() const {
  std::map<std::string, NamespaceLoad> loads;
  for (const auto& [flow, queue] : flows_) {
    NamespaceLoad& load = loads[flow.ns];
    load.waiting += queue.waiting.size();
    load.inFlight += queue.inFlight;
    if (isPaused(flow)) ++load.pausedFlows;
  }
  return loads;
}

}  // namespace kh::kube
