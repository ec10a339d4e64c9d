#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/async/expiring_map.h"
#include "base/async/loop.h"

namespace kh::kube {

/// The requests that an admission webhook or a quota would hit together.
struct Flow {
  std::string ns;
  std::string resource;
  std::string method;

  auto operator<=>(const Flow&) const = default;
};

/// Makes the number of requests in flight follow the server's speed. By Little's law, each stands for one answer in
/// its flow's usual time, and more are sent only while those add up to less than the pace that we need. For each
/// namespace, the busiest of the others is left out of that sum, so that no one namespace can take another's pace.
class Pacer : public Immovable {
 public:
  struct Wait {
    /// When to ask again, if no request ends before.
    MonoTime until;
    std::string busiestNamespace;
    bool forBusiest = false;
    bool forOthers = false;

    [[nodiscard]] bool holdsUp(const std::string& ns) const { return ns == busiestNamespace ? forBusiest : forOthers; }
  };

  explicit Pacer(const Loop& loop);

  /// Keep the handle while the request is in flight.
  Handle noteSent(const Flow& flow);
  void noteAnswer(const Flow& flow, Duration took);
  /// Nothing if any namespace may send another now.
  [[nodiscard]] std::optional<Wait> wait() const;

 private:
  /// Of events, each of which counts less as it ages.
  struct FadingCount {
    double count = 0;
    MonoTime countedAt;

    [[nodiscard]] double at(MonoTime now, Duration memory) const;
    void add(MonoTime now, Duration memory);
  };
  struct UsualTime {
    Duration mean{};
    FadingCount answers;
  };
  /// Of requests in flight.
  struct Load {
    /// The answers a second that they stand for.
    double pace = 0;
    int requests = 0;
    /// Those of namespaces that have just had a prompt answer.
    int promptOnes = 0;

    void add(const Load& other, int times = 1);
  };

  [[nodiscard]] bool isFull(const Load& load) const;

  const Loop& loop_;
  /// Each request in flight, with its namespace, by when it will be late.
  std::multimap<MonoTime, std::pair<std::string, Load>> expected_;
  ExpiringMap<Flow, UsualTime> usualTimes_;
  FadingCount answers_;
  ExpiringMap<std::string> promptNamespaces_;
};

}  // namespace kh::kube
