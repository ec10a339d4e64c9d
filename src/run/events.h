#pragma once

#include <list>
#include <string>

#include "kube/api.h"
#include "run/workload.h"

namespace kh::run {

struct Event {
  bool warning = true;
  std::string reason;
  std::string message;
};

/// Writes Kubernetes Events, as a courtesy: one that cannot be written is dropped.
class Events : public Pinned {
 public:
  Events(kube::Api& api, std::string self) : api_(api), self_(std::move(self)) {}

  void record(const Workload& workload, const Event& event);

 private:
  kube::Api& api_;
  std::string self_;
  std::list<Handle> requests_;
  /// When we were last told that we may not.
  std::optional<MonoTime> forbiddenAt_;
};

}  // namespace kh::run
