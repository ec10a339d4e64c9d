#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/async/expiring_map.h"
#include "base/async/loop.h"
#include "base/async/ref_counts.h"

namespace kh::kube {

/// The requests that an admission webhook or a quota would hit together.
struct Flow {
  std::string ns;
  std::string resource;
  std::string method;

  auto operator<=>(const Flow&) const = default;
};

/// The order of requests within a namespace: finishing work comes before starting more. The election never waits.
enum class Priority : std::uint8_t { Election, Report, Run, Background, Event };

struct NamespaceLoad {
  std::size_t waiting = 0;
  std::size_t inFlight = 0;
  std::size_t pausedFlows = 0;
};

/// Decides when each request to the API server is sent. Namespaces take turns; a flow in trouble backs off alone.
class RequestQueue : public Immovable {
 public:
  using Id = std::uint64_t;
  /// Each request in flight has a connection of its own, of about 100 KiB.
  static constexpr std::size_t kMostInFlight = 128;
  /// 429s never lower the global limit below this.
  static constexpr std::size_t kLeastInFlight = 8;
  /// Half of what one namespace may have, so that a flow whose requests hang leaves room for that namespace's others.
  static constexpr std::size_t kMostInFlightOfFlow = 32;

  struct Outcome {
    enum class Kind : std::uint8_t { Answered, Throttled, Failed };
    Kind kind = Kind::Answered;
    /// What the request was about. Trouble with one object alone does not pause the flow.
    std::string subject;
    Duration retryAfter{};
  };

  /// `send` must not call back into the queue.
  RequestQueue(Loop& loop, std::function<void(Id)> send);

  /// Within a priority, a lower id goes first.
  void push(Id id, const Flow& flow, Priority priority);
  /// Records how a sent request ended. Call this before erase().
  void learn(Id id, const Outcome& outcome);
  void erase(Id id);
  /// Sends every request that the limits allow now.
  void dispatch();

  [[nodiscard]] std::map<std::string, NamespaceLoad> loads() const;
  [[nodiscard]] std::size_t inFlightLimit() const { return window_.limit(); }

 private:
  /// A limit on requests in flight that moves as TCP's congestion window does: a 429 halves it, and answers raise it.
  struct Window {
    double least = 1;
    double most = 1;
    double size = most;
    MonoTime halvedAt = MonoTime::min();

    [[nodiscard]] std::size_t limit() const { return static_cast<std::size_t>(size); }
    void halve(std::size_t inFlight, MonoTime sentAt, MonoTime now);
    void grow();
  };
  /// What a flow's recent failures cost that flow.
  struct Penalty {
    Window window{.most = kMostInFlightOfFlow};
    /// Empty once a request has been answered.
    std::string lastFailedSubject;
    MonoTime pausedUntil = MonoTime::min();
  };
  struct FlowQueue {
    std::set<std::pair<Priority, Id>> waiting;
    std::size_t inFlight = 0;
  };
  using Flows = std::map<Flow, FlowQueue>;
  struct Request {
    Flows::iterator flow;
    Priority priority;
    std::optional<MonoTime> sentAt;
    /// Counts the request in `inFlightByNamespace_`.
    Handle counted;
  };

  [[nodiscard]] std::size_t freePlaces() const;
  [[nodiscard]] bool isPaused(const Flow& flow) const;
  [[nodiscard]] bool maySend(const Flow& flow, const FlowQueue& queue, std::size_t free) const;
  /// The most urgent request of the next namespace that may send.
  [[nodiscard]] std::optional<Id> choose() const;
  void send(Id id);
  void noteThrottled(const Request& request);

  Loop& loop_;
  std::function<void(Id)> send_;
  RefCounts<std::string> inFlightByNamespace_;
  std::map<Id, Request> requests_;
  Flows flows_;
  ExpiringMap<Flow, Penalty> penalties_;
  /// The namespace that was served last.
  std::string turn_;

  /// Ordered by when each request was sent.
  std::set<std::pair<MonoTime, Id>> inFlight_;
  Window window_{.least = kLeastInFlight, .most = kMostInFlight};
  std::string lastThrottledNamespace_;
  MonoTime lastThrottledAt_ = MonoTime::min();
  Handle timer_;
};

}  // namespace kh::kube
