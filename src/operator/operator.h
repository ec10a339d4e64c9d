#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "masterCalculation/election.h"
#include "operator/announcer.h"
#include "operator/cluster.h"
#include "operator/cluster_clock.h"
#include "operator/master_work.h"
#include "run/reports.h"
#include "run/write_refusals.h"
#include "web/routes.h"

namespace kh::control {

/// One replica, without its sockets, files and signals: the control loop that starts and stops the master's work as
/// the election's channels say. Members start in the order in which they are declared, and stop in the reverse.
class Operator final : public web::Backend {
 public:
  /// `service` posts to the reporting URL, and may be null. `makeClient` is for InfluxDB.
  Operator(Loop& loop, HttpClient& apiServer, std::unique_ptr<HttpClient> service, const HttpClientFactory& makeClient,
           config::Settings settings);

  /// No run is disturbed.
  void reconfigure(const config::Settings& settings);

  [[nodiscard]] const config::Settings& settings() const { return settings_; }
  /// From now on checker pods find the reporting URL's host at these addresses; with none, by DNS.
  void aliasReportingHost(const std::string& host, std::vector<std::string> addresses);

  void handle(web::Request request, web::Respond respond);
  [[nodiscard]] std::vector<std::string> paths() const { return routes_.paths(); }
  /// Stops the master's work and leaves the election. Open runs are left to the next master. Reports are still taken.
  void withdraw(std::function<void()> done);
  /// Whether a checker pod could report to us yet.
  [[nodiscard]] bool expectsReports() const;
  /// Whether leaving now would lose something.
  [[nodiscard]] bool hasUnfinishedWork() const;

  [[nodiscard]] web::SnapshotSlices beginSnapshot(const khstate::Filter& filter) const override;
  [[nodiscard]] metrics::Figures figures() const override;
  [[nodiscard]] std::uint64_t outlivedBytes() const override;
  [[nodiscard]] std::uint64_t revision() const override;
  [[nodiscard]] std::string unreadiness() const override;

 private:
  void startMasterWork(const std::string& reason);
  void stopMasterWork(const std::string& reason);
  void watchClocks();
  void checkOnly();

  ClusterClock loop_;
  config::Settings settings_;
  Cluster cluster_;
  master::Replicas replicas_;
  run::WriteRefusals writeRefusals_;
  run::ReportingTarget reporting_;
  web::Relay relay_;
  Census<std::string> waitingSenders_;
  run::Reports reports_;
  run::Reports healthCheckReports_;
  web::ReportRoute reportRoute_;
  web::ApiRoutes apiRoutes_;
  run::Events events_;
  influx::Forwarder forwarder_;
  metrics::Figures figures_;
  Announcer announcer_;
  Channel<std::string> becameMaster_;
  Channel<std::string> lostMaster_;
  std::unique_ptr<master::Election> election_;
  std::optional<MasterWork> masterWork_;
  web::Routes routes_;
  bool withdrawn_ = false;
  bool saidOnlyIsMissing_ = false;
  std::uint64_t revision_ = 0;

  std::vector<Handle> subscriptions_;
  /// The two latest turns of watchClocks().
  MonoTime lastTick_;
  MonoTime tickBeforeLast_;
  Handle clockWatch_;
};

}  // namespace kh::control
