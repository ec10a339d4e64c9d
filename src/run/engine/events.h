#pragma once

#include <list>
#include <map>
#include <string>

#include "base/async/expiring_map.h"
#include "kube/api.h"
#include "run/model/check.h"

namespace kh::run {

struct Event {
  bool warning = true;
  std::string reason;
  std::string message;
};

/// Writes Kubernetes Events, as a courtesy: one that cannot be written is dropped.
class Events : public Immovable {
 public:
  Events(kube::Api& api, std::string self);

  void record(const Check& check, const Event& event);

 private:
  using Requests = std::list<Handle>;

  void send(const std::string& ns, Requests::iterator place, const kube::Call& call, int attempt);

  kube::Api& api_;
  std::string self_;
  /// By namespace.
  std::map<std::string, Requests> requests_;
  /// The namespaces in which we were told that we may not.
  ExpiringMap<std::string> forbidden_;
  bool saidForbidden_ = false;
};

}  // namespace kh::run
