#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "base/async/handle.h"

namespace kh {

/// Notifies its listeners at once, in the order of listen(). A listener stays until its handle is dropped.
template <typename... Arguments>
class Signal {
 public:
  using Listener = std::function<void(Arguments...)>;

  Handle listen(Listener listener) {
    const std::uint64_t id = ++lastId_;
    listeners_->emplace(id, std::make_shared<Listener>(std::move(listener)));
    return Handle([listeners = std::weak_ptr(listeners_), id] {
      if (const auto alive = listeners.lock()) alive->erase(id);
    });
  }

  void emit(Arguments... arguments) const {
    // The walk goes by id and not by iterator, as a listener may drop itself or another.
    std::uint64_t id = 0;
    for (auto next = listeners_->begin(); next != listeners_->end(); next = listeners_->upper_bound(id)) {
      id = next->first;
      const auto listener = next->second;
      (*listener)(arguments...);
    }
  }

 private:
  using Listeners = std::map<std::uint64_t, std::shared_ptr<Listener>>;
  std::shared_ptr<Listeners> listeners_ = std::make_shared<Listeners>();
  std::uint64_t lastId_ = 0;
};

}  // namespace kh
