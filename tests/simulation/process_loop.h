#pragma once

#include <vector>

#include "simulation/world.h"

namespace kh::simulation {

/// One replica's loop, which can be frozen and whose wall clock can be wrong.
class ProcessLoop final : public Loop {
 public:
  ProcessLoop(World& world, std::string name) : world_(world), name_(std::move(name)) {}

  [[nodiscard]] WallTime wall() const override { return world_.now() + skew; }
  [[nodiscard]] MonoTime mono() const override { return world_.loop.mono(); }
  std::uint64_t random() override { return world_.loop.random(); }

  Handle after(Duration delay, std::function<void()> task) override {
    const auto timer = std::make_shared<Timer>(Timer{.task = std::move(task)});
    timer->due = world_.loop.after(delay, [this, weak = std::weak_ptr(timer)] {
      run([weak] {
        if (const auto alive = weak.lock()) std::exchange(alive->task, nullptr)();
      });
    });
    return Handle([timer] {});
  }
  void post(std::function<void()> task) override {
    world_.loop.later(0s, [this, posted = std::move(task)] { run(posted); });
  }

  /// Now, or when the process thaws.
  void run(const std::function<void()>& task) {
    if (frozen_) {
      held_.push_back(task);
      return;
    }
    const std::string outer = std::exchange(world_.actor, name_);
    task();
    world_.actor = outer;
    if (outer.empty() && afterStep) afterStep();
  }

  [[nodiscard]] bool frozen() const { return frozen_; }
  void freeze(bool frozen) {
    frozen_ = frozen;
    for (const auto& task : std::exchange(held_, {})) run(task);
  }

  std::chrono::milliseconds skew{};
  std::function<void()> afterStep;

 private:
  struct Timer {
    std::function<void()> task;
    Handle due;
  };

  World& world_;
  std::string name_;
  bool frozen_ = false;
  std::vector<std::function<void()>> held_;
};

}  // namespace kh::simulation
