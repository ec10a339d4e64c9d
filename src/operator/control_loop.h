#pragma once

#include <optional>

#include "operator/debug_run.h"
#include "operator/master_work.h"

namespace kh {

/// Receives on the election's two channels: `becameMaster` starts the master's work, and `lostMaster` stops it.
class ControlLoop : public Immovable {
 public:
  ControlLoop(Loop& loop, const MasterWork::Parts& parts, master::Replicas& replicas);

  [[nodiscard]] master::ElectionState election() const { return election_->state(); }
  /// Null unless this replica is master.
  [[nodiscard]] MasterWork* masterWork() const { return masterWork_.get(); }
  /// How often the master's work has started or stopped.
  [[nodiscard]] std::uint64_t transitions() const { return transitions_; }

  /// Stops the work for good, and leaves the election.
  void withdraw(std::function<void()> done);
  [[nodiscard]] bool withdrawn() const { return withdrawn_; }

 private:
  void becomeMaster(const std::string& reason);
  void start(const std::string& reason);
  void stop(const std::string& reason);

  MasterWork::Parts parts_;
  Channel<std::string> becameMaster_;
  Channel<std::string> lostMaster_;
  std::unique_ptr<master::Election> election_;
  std::optional<DebugRun> debugRun_;
  std::unique_ptr<MasterWork> masterWork_;
  std::uint64_t transitions_ = 0;
  bool withdrawn_ = false;
};

}  // namespace kh
