#pragma once

#include <list>
#include <map>
#include <optional>

#include "influx/feed.h"
#include "khjob/clashes.h"
#include "operator/reapers.h"
#include "run/runner.h"

namespace kh::control {

/// All that only the master does: check loops, job triggers, reapers, and feeding InfluxDB.
/// It runs for as long as this object lives.
class MasterWork : public Pinned {
 public:
  struct Parts {
    Cluster& cluster;
    const config::Settings& settings;
    const master::Election& election;
    run::Events& events;
    influx::Forwarder& forwarder;
    metrics::Figures& figures;
    const run::ReportingTarget& reporting;
  };

  explicit MasterWork(const Parts& parts);

  /// Decides everything anew, after a change of the settings or a jump of the clock.
  void reconsider();
  void addFigures(metrics::Figures& figures) const;

 private:
  void feedInflux();

  Parts parts_;
  run::StartGate gate_;
  /// One for each kind.
  std::list<run::Runner> runners_;
  std::optional<khjob::Clashes> clashes_;
  Reapers reapers_;
  std::map<const run::Store*, influx::Feed> feeds_;
  /// Where the feeds' points go.
  config::InfluxSettings fed_;
  std::vector<Handle> subscriptions_;
};

}  // namespace kh::control
