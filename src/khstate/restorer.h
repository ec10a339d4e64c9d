#pragma once

#include <map>

#include "khstate/states.h"

namespace kh::khstate {

/// Stores a result again after a v2 master has stamped over it. Every replica has a Restorer, because the next master
/// may be one that never saw the result.
class Restorer : public Immovable {
 public:
  Restorer(Loop& loop, States& states);

 private:
  void restoreAfter(const kube::Key& key, Duration delay);
  void restore(const kube::Key& key);

  Loop& loop_;
  States& states_;
  /// The timer or the write of each khstate that is being restored.
  std::map<kube::Key, Handle> work_;
  Handle changes_;
};

}  // namespace kh::khstate
