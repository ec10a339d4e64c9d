#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <random>

#include "base/async/loop.h"

namespace kh::testing {

/// A loop whose time moves only when the test says so, and whose randomness comes from a seed.
class VirtualLoop final : public Loop {
 public:
  explicit VirtualLoop(std::uint64_t seed = 1) : random_(seed) {}

  [[nodiscard]] WallTime wall() const override {
    return wallAtStart_ + std::chrono::floor<std::chrono::milliseconds>(now_.time_since_epoch());
  }
  [[nodiscard]] MonoTime mono() const override { return now_; }
  std::uint64_t random() override { return random_(); }

  Handle after(Duration delay, std::function<void()> task) override {
    const Slot slot = enqueue(delay, std::move(task));
    return Handle([tasks = std::weak_ptr(tasks_), slot] {
      // Extracted first: destroying a task may drop further handles.
      if (const auto alive = tasks.lock()) alive->extract(slot);
    });
  }
  void post(std::function<void()> task) override { enqueue(0s, std::move(task)); }

  /// As after(), for a task that nobody will cancel.
  void later(Duration delay, std::function<void()> task) { enqueue(delay, std::move(task)); }

  /// Runs every task that falls due in this time.
  void advance(Duration duration) {
    const MonoTime end = now_ + duration;
    while (!tasks_->empty() && tasks_->begin()->first.first <= end) {
      const auto next = tasks_->extract(tasks_->begin());
      now_ = next.key().first;
      next.mapped()();
    }
    now_ = end;
  }
  void jumpWallClock(std::chrono::milliseconds by) { wallAtStart_ += by; }

 private:
  using Slot = std::pair<MonoTime, std::uint64_t>;
  using Tasks = std::map<Slot, std::function<void()>>;

  Slot enqueue(Duration delay, std::function<void()> task) {
    const Slot slot{now_ + std::max(delay, Duration::zero()), sequence_++};
    tasks_->emplace(slot, std::move(task));
    return slot;
  }

  MonoTime now_;
  WallTime wallAtStart_ = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + 12h;
  std::uint64_t sequence_ = 0;
  std::mt19937_64 random_;
  std::shared_ptr<Tasks> tasks_ = std::make_shared<Tasks>();
};

}  // namespace kh::testing
