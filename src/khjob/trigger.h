#pragma once

#include "run/engine/runner.h"

namespace kh::khjob {

/// The one next step for a job. An empty phase triggers its run.
run::Action decide(const run::Facts& facts);

/// The khjob triggers, one for each job, for as long as this object lives.
class Triggers final : public run::Runner {
 public:
  using Runner::Runner;

 private:
  [[nodiscard]] run::Action decide(const run::Facts& facts) const override { return khjob::decide(facts); }
};

}  // namespace kh::khjob
