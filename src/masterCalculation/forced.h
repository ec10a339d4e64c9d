#pragma once

#include "masterCalculation/election.h"
#include "masterCalculation/replicas.h"

namespace kh::master {

/// --forceMaster: master at once. It watches the operator's pods only to learn whether it is a guest among them.
class Forced final : public Election {
 public:
  Forced(const Loop& loop, Replicas& replicas, const config::Settings& settings, Channels channels);

  [[nodiscard]] ElectionState state() const override;
  void withdraw(std::function<void()> done) override { done(); }

 private:
  void lookForOtherMaster();

  const config::Settings& settings_;
  MonoTime started_;
  const Replicas& replicas_;
  /// Empty if there is none; absent until that is known.
  std::optional<std::string> otherMaster_;
  Handle changes_;
};

}  // namespace kh::master
