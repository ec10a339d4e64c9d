#pragma once

#include "run/engine/runner.h"

namespace kh::khcheck {

/// One turn of a check's loop: the one next step. Start-up, failover and a missed event all come through here.
run::Action decide(const run::Facts& facts);

/// The khcheck loops, one for each check, for as long as this object lives. HealthChecks have the same loop.
class Loops final : public run::Runner {
 public:
  using Runner::Runner;

 private:
  [[nodiscard]] run::Action decide(const run::Facts& facts) const override { return khcheck::decide(facts); }
  [[nodiscard]] run::State beforeWrite(run::State next, const run::Facts& facts) const override;
};

}  // namespace kh::khcheck
