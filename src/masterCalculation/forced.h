#pragma once

#include "masterCalculation/election.h"
#include "masterCalculation/replicas.h"

namespace kh::master {

/// --forceMaster: this process is master at once. It watches the operator's pods only to find another master.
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
  /// The other master's pod name, or empty if there is no other. Absent until the pods have been listed.
  std::optional<std::string> otherMaster_;
  Handle changes_;
};

}  // namespace kh::master
