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
  /// `release` is told of each khstate whose owner is gone, and returns false to keep it until the next sweep.
  Reaper(States& states, std::vector<run::CachedSource*> owners, std::function<bool(const kube::Key&)> release)
      : states_(states), owners_(std::move(owners)), release_(std::move(release)) {}

  void sweep();

 private:
  /// Asks the server for each kind of owner in turn, from the one at `index`, and then deletes.
  void confirm(const kube::Meta& state, std::size_t index, Handle& step, const std::function<void()>& done);

  States& states_;
  std::vector<run::CachedSource*> owners_;
  std::function<bool(const kube::Key&)> release_;
  WorkQueue queue_;
};

}  // namespace kh::khstate
