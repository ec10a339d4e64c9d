#pragma once

#include <functional>
#include <utility>

namespace kh {

/// Owns work under way, such as a timer or a request. Once the handle is dropped, the work's callbacks never run.
/// It may be dropped or replaced from inside one of those callbacks, and after the work has ended.
class [[nodiscard]] Handle {
 public:
  Handle() = default;
  explicit Handle(std::function<void()> cancel) : cancel_(std::move(cancel)) {}
  Handle(Handle&& other) noexcept : cancel_(std::exchange(other.cancel_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    const Handle previous(std::exchange(cancel_, std::exchange(other.cancel_, nullptr)));
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (cancel_) cancel_();
  }

  explicit operator bool() const { return static_cast<bool>(cancel_); }

 private:
  std::function<void()> cancel_;
};

/// Base of objects whose address is captured by callbacks, and of interfaces.
class Immovable {
 public:
  Immovable() = default;
  Immovable(const Immovable&) = delete;
  Immovable(Immovable&&) = delete;
  Immovable& operator=(const Immovable&) = delete;
  Immovable& operator=(Immovable&&) = delete;
  virtual ~Immovable() = default;
};

}  // namespace kh
