#pragma once

#include <vector>

#include "base/async/work_queue.h"
#include "khstate/states.h"
#include "run/model/check_source.h"

namespace kh::khstate {

/// Deletes khstates that have neither a check nor a job.
class Reaper : public Immovable {
 public:
  /// `owners` are the kinds that can own a khstate, with the khchecks first.
  Reaper(States& states, std::vector<run::CachedSource*> owners) : states_(states), owners_(std::move(owners)) {}

  void sweep();

 private:
  /// Asks the server for each kind of owner in turn, from the one at `index`, and then deletes.
  void confirm(const kube::Meta& state, std::size_t index, Handle& step, const std::function<void()>& done);

  States& states_;
  std::vector<run::CachedSource*> owners_;
  WorkQueue queue_;
};

}  // namespace kh::khstate
