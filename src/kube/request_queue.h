#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/async/expiring_map.h"
#include "base/async/loop.h"
#include "kube/pacer.h"

namespace kh::kube {

/// Who goes first within a namespace: finishing work comes before starting more. The election never waits, and Events
/// wait for every namespace's other work.
enum class Priority : std::uint8_t { Election, Report, Run, Background, Event };

struct NamespaceLoad {
  std::size_t waiting = 0;
  std::size_t inFlight = 0;
  std::size_t pausedFlows = 0;
};

/// Says when each request to the API server may be sent. Namespaces take turns, and a flow in trouble backs off alone.
class RequestQueue : public Immovable {
 public:
  using Id = std::uint64_t;
  static constexpr std::size_t kMostInFlight = 128;

  struct Outcome {
    enum class Kind : std::uint8_t { Answered, Throttled, Failed };
    Kind kind = Kind::Answered;
    /// What the request was about. Trouble with one object alone does not pause its flow.
    std::string subject;
    Duration retryAfter{};
  };

  /// `send` must not call back into the queue.
  RequestQueue(Loop& loop, std::function<void(Id)> send);

  /// Within a priority, a lower id goes first.
  void push(Id id, const Flow& flow, Priority priority);
  /// For a request that was sent, before it is erased.
  void learn(Id id, const Outcome& outcome);
  void erase(Id id);
  /// Sends what may be sent now.
  void dispatch();

  [[nodiscard]] std::map<std::string, NamespaceLoad> loads() const;
  [[nodiscard]] std::size_t inFlightLimit() const { return static_cast<std::size_t>(window_.size); }

 private:
  /// A limit on requests in flight, which moves as TCP's congestion window does.
  struct Window {
    double size = kMostInFlight;
    MonoTime loweredAt = MonoTime::min();

    void halve(std::size_t inFlight, double least, MonoTime sentAt, MonoTime now);
    void grow();
  };
  struct Penalty {
    Window window;
    /// Empty after an answer.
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
    Handle paced;
  };
  /// What may be sent.
  struct Room {
    std::size_t free = 0;
    bool forEvents = false;
    std::optional<Pacer::Wait> wait;
  };

  /// Lowers `retryAt` to the end of any pause that it meets.
  std::optional<Id> choose(const Room& room, MonoTime& retryAt) const;
  bool hasRoom(const Flows::value_type& flow, const Room& room, MonoTime& retryAt) const;

  void send(Id id);
  void noteThrottled(const Request& request);

  Loop& loop_;
  std::function<void(Id)> send_;
  Pacer pacer_;
  std::map<Id, Request> requests_;
  Flows flows_;
  ExpiringMap<Flow, Penalty> penalties_;
  /// The namespace that was served last.
  std::string turn_;

  /// By when they were sent.
  std::set<std::pair<MonoTime, Id>> inFlight_;
  Window window_;
  std::string lastThrottledNamespace_;
  MonoTime lastThrottledAt_ = MonoTime::min();
  Handle timer_;
};

}  // namespace kh::kube
