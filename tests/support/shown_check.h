#pragma once

#include "kube/api.h"
#include "status/snapshot.h"
#include "support/builders.h"
#include "support/virtual_loop.h"

namespace kh::testing {

using namespace kh::run;

struct Page {
  LogLines log;
  VirtualLoop loop;
  ScriptedHttp http;
  kube::Api api{loop, http};
  Pods pods{api, ""};
  Check check = makeCheck();
  State state = claimed(check);

  status::Snapshot snapshot{.ready = true, .master = "kh-0"};

  Page() { check.meta.created = kNoon; }

  status::CheckStatus rowAt(Duration time) const {
    return status::computeCheckStatus(shared(check), shared(state), {pods, 3, after(kNoon, time)});
  }
  std::string uuidAt(Duration time) const { return std::string(status::harmlessUuid(state, pods, after(kNoon, time))); }
  void show(const Check& shown) {
    snapshot.rows.push_back(status::computeCheckStatus(shared(shown), shared(state), {pods, 0, kNoon + 1h}));
    status::CheckStatus& row = snapshot.rows.back();
    row.uuid = status::harmlessUuid(*row.stored, pods, kNoon + 1h);
  }
};

}  // namespace kh::testing
