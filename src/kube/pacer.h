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
/// its flow's usual time, and more are sent only while those add up to less than the pace that we need.
class Pacer : public Immovable {
 public:
  explicit Pacer(const Loop& loop);

  /// Keep the handle while the request is in flight.
  Handle noteSent(const Flow& flow);
  void noteAnswer(const Flow& flow, Duration took);
  /// Nothing if another may be sent now. Otherwise, when to ask again if no request ends before.
  [[nodiscard]] std::optional<MonoTime> fullUntil() const;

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

  const Loop& loop_;
  /// The answers a second that each request in flight stands for, by when it will be late.
  std::multimap<MonoTime, double> expected_;
  ExpiringMap<Flow, UsualTime> usualTimes_;
  FadingCount answers_;
  MonoTime promptUntil_ = MonoTime::min();
};

}  // namespace kh::kube
