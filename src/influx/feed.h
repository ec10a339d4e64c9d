#pragma once

#include <set>
#include <string>

#include "influx/forwarder.h"
#include "run/model/check.h"
#include "run/model/state_store.h"

namespace kh::influx {

/// The master's part: gives the forwarder each result that appears in a store, whichever replica put it there.
/// It begins with those already stored, as the last master may have died holding them.
class Feed : public Immovable {
 public:
  /// Returns null for a state whose check has been deleted.
  using FindCheck = std::function<const run::Check*(const run::State&)>;

  /// The store must be ready. `only` is the `<namespace>/<name>` of the one check to forward, or empty for all.
  Feed(Forwarder& forwarder, run::StateStore& store, FindCheck findCheck, std::string only = {});

 private:
  void noteChange(const run::State* before, const run::State* now);
  void catchUp();
  void forward(const run::State* state);

  Forwarder& forwarder_;
  run::StateStore& store_;
  FindCheck findCheck_;
  std::string only_;
  /// Stored results go to the forwarder only while it has room. All at once, they could overflow its queue.
  std::set<kube::Key> backlog_;
  Handle changes_;
  Handle room_;
};

}  // namespace kh::influx
