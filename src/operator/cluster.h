#pragma once

#include <vector>

#include "khcheck/checks.h"
#include "khjob/jobs.h"
#include "khstate/states.h"
#include "run/pods.h"

namespace kh::control {

/// Where one kind's specs are read and its results stored.
struct Kind {
  run::CachedSource& source;
  run::Store& store;
};

/// What every replica holds of the cluster.
struct Cluster {
  Cluster(Loop& loop, HttpClient& apiServer, const config::Settings& settings)
      : api(loop, apiServer),
        checks(api, settings),
        jobs(api, settings, checks),
        states(api, settings.targetNamespace),
        pods(api, settings.targetNamespace) {}

  std::vector<Kind> kinds() { return {{checks, states}, {jobs, states}}; }

  /// Calls the listener when a cache has been filled, or its resource has come or gone.
  [[nodiscard]] std::vector<Handle> onAccessChange(const std::function<void()>& listener) {
    std::vector<Handle> handles;
    handles.push_back(states.cache().onAccessChange(listener));
    handles.push_back(pods.cache().onAccessChange(listener));
    for (const Kind& kind : kinds()) handles.push_back(kind.source.cache().onAccessChange(listener));
    return handles;
  }

  kube::Api api;
  khcheck::Checks checks;
  khjob::Jobs jobs;
  khstate::States states;
  run::Pods pods;
};

}  // namespace kh::control
