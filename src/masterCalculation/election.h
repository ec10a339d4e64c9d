#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/async/channel.h"
#include "config/settings.h"
#include "masterCalculation/replicas.h"

/// Chooses the replica that does the master's work. The election only saves effort: two masters at once are safe.
namespace kh::master {

/// Each channel carries the reason for the change.
struct Channels {
  Channel<std::string>& becameMaster;
  Channel<std::string>& lostMaster;
};

/// What a replica knows of the election.
struct ElectionState {
  /// The master's pod name, or empty while there is no master.
  std::string master;
  /// lastMasterChangeTime, or when this replica began to look.
  MonoTime changedAt;
  /// The election's resource has been read, or is known to be unreadable.
  bool known = false;
  /// Why the election cannot be followed; empty if it can.
  std::string problem;
  /// Another pod would become master if this one stopped being ready.
  bool hasStandby = false;
  /// This is a forced master, perhaps beside the cluster's own. A guest must not reap or write a status.
  bool isGuest = false;
  /// How long the role had been vacant when this replica last took it.
  std::optional<Duration> takeover;
};

class Election : public Immovable {
 public:
  [[nodiscard]] virtual ElectionState state() const = 0;
  /// Leaves the election for good, once the master's work has stopped. `done` may run before this returns.
  virtual void withdraw(std::function<void()> done) = 0;
};

}  // namespace kh::master
