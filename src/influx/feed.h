#pragma once

#include <set>

#include "influx/forwarder.h"
#include "run/model/state_store.h"

namespace kh::influx {

/// The master's part: gives the forwarder each result that appears in a store, whichever replica put it there.
/// It begins with those already stored, as the last master may have died holding them.
class Feed : public Immovable {
 public:
  /// The store must be ready.
  Feed(Forwarder& forwarder, run::StateStore& store, std::function<bool(const kube::Key&)> isDraft = {});

 private:
  void noteChange(const run::State* before, const run::State* now);
  void catchUp();
  void forward(const run::State* state);

  Forwarder& forwarder_;
  run::StateStore& store_;
  std::function<bool(const kube::Key&)> isDraft_;
  /// Given out only as there is room: all at once, they could overflow the queue.
  std::set<kube::Key> backlog_;
  Handle changes_;
  Handle room_;
};

}  // namespace kh::influx
