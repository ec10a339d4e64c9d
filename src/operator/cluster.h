#pragma once

#include <array>

#include "khcheck/checks.h"
#include "khstate/states.h"
#include "run/pods.h"

namespace kh::control {

/// What every replica holds of the cluster.
struct Cluster {
  Cluster(Loop& loop, HttpClient& apiServer, const config::Settings& settings)
      : api(loop, apiServer),
        checks(api, settings),
        states(api, settings.targetNamespace),
        pods(api, settings.targetNamespace) {}

  /// Calls the listener when a cache has been filled, or its resource has come or gone.
  [[nodiscard]] std::vector<Handle> onAccessChange(const std::function<void()>& listener) {
    std::vector<Handle> handles;
    for (kube::Reflector* cache : std::array<kube::Reflector*, 3>{&checks.cache(), &states.cache(), &pods.cache()}) {
      handles.push_back(cache->onAccessChange(listener));
    }
    return handles;
  }

  kube::Api api;
  khcheck::Checks checks;
  khstate::States states;
  run::Pods pods;
};

}  // namespace kh::control
