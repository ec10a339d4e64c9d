#include "operator/operator.h"

#include <algorithm>

#include "base/log.h"
#include "metrics/exposition.h"
#include "operator/overview.h"
#include "run/errors.h"

namespace kh::control {
namespace {

constexpr Duration kClockCheckInterval = 1s;
// Less than this is ordinary scheduling delay, or the clock's being slewed.
constexpr Duration kNoticeableGap = 2s;
constexpr Duration kMasterContactLimit = 30s;

}  // namespace

Operator::Operator(Loop& loop, HttpClient& apiServer, std::unique_ptr<HttpClient> service,
                   const HttpClientFactory& makeClient, config::Settings settings)
    : loop_(loop, apiServer),
      settings_(std::move(settings)),
      cluster_(loop_, loop_.apiServer(), settings_),
      replicas_(cluster_.api, settings_),
      writeRefusals_(cluster_.api, cluster_.families()),
      reporting_{.url = settings_.reportingUrl},
      relay_(loop_, std::move(service)),
      reports_(cluster_.api, cluster_.pods, cluster_.states, settings_.podName, waitingSenders_),
      healthCheckReports_(cluster_.api, cluster_.healthCheckPods, cluster_.statuses, settings_.podName,
                          waitingSenders_),
      reportRoute_(cluster_.api, reports_, healthCheckReports_, relay_,
                   [this](const std::string& address) { return replicas_.anyAt(address); }),
      apiRoutes_(loop_, apiServer, settings_, cluster_.families()),
      events_(cluster_.api, settings_.podName),
      forwarder_(loop, makeClient),
      announcer_(cluster_, events_, figures_),
      becameMaster_(loop, [this](const std::string& reason) { startMasterWork(reason); }),
      lostMaster_(loop, [this](const std::string& reason) { stopMasterWork(reason); }),
      election_(master::makeElection(cluster_.api, replicas_, settings_, {becameMaster_, lostMaster_})),
      routes_(loop, settings_, *this, reportRoute_, apiRoutes_),
      subscriptions_(cluster_.onAccessChange([this] {
        ++revision_;
        if (!settings_.only.empty()) checkOnly();
      })),
      lastTick_(loop.mono()) {
  const auto changed = [this](const auto&... /*what*/) { ++revision_; };
  for (const run::Family& family : cluster_.families()) subscriptions_.push_back(family.source.onChange(changed));
  subscriptions_.push_back(cluster_.states.onChange(changed));
  forwarder_.configure(settings_.influx);
  watchClocks();
}

std::uint64_t Operator::outlivedBytes() const {
  std::uint64_t bytes = 0;
  const auto add = [&](const run::State& state) { bytes += sizeof state + run::totalSize(state.result.errors); };
  for (const auto& state : cluster_.states.cache().outlived()) add(*state);
  for (const auto& check : cluster_.healthChecks.cache().outlived()) {
    if (check->state) add(*check->state);
  }
  return bytes;
}

void Operator::handle(web::Request request, web::Respond respond) {
  // A request that is read after this process stood still may be as old as that. Its address may since have been given
  // to a newer pod, which must not be credited with it.
  const Duration sinceTicks = loop_.mono() - tickBeforeLast_;
  if (sinceTicks > kClockCheckInterval * 2 + kNoticeableGap && !request.headers.contains("kh-run-uuid")) {
    request.underWay += sinceTicks;
  }
  routes_.handle(request, std::move(respond));
}

void Operator::reconfigure(const config::Settings& settings) {
  settings_ = settings;
  if (!withdrawn_) forwarder_.configure(settings_.influx);
  if (masterWork_) masterWork_->reconsider();
  ++revision_;
}

void Operator::aliasReportingHost(const std::string& host, std::vector<std::string> addresses) {
  // A headless Service gives its pods' addresses, which do not outlast a run.
  if (std::ranges::any_of(addresses, [this](const std::string& each) { return replicas_.anyAt(each); }))
    addresses.clear();
  if (addresses == reporting_.addresses) return;
  log::info("checker pods find " + host + (addresses.empty() ? " by DNS" : " at " + join(addresses, ", ")));
  // The open runs were given an address at which nobody may have heard them.
  if (!reporting_.addresses.empty()) cluster_.api.health().noteOutage();
  reporting_.host = host;
  reporting_.addresses = std::move(addresses);
}

void Operator::startMasterWork(const std::string& reason) {
  if (withdrawn_) return;
  log::always(log::Level::Info, settings_.podName + " is master now: " + reason);
  masterWork_.emplace(MasterWork::Parts{cluster_, settings_, *election_, events_, forwarder_, figures_, reporting_});
  figures_.isMaster = true;
  ++revision_;
}

void Operator::stopMasterWork(const std::string& reason) {
  if (!masterWork_) return;
  log::always(log::Level::Info, settings_.podName + " is no longer master: " + reason);
  masterWork_.reset();
  figures_.isMaster = false;
  ++revision_;
}

void Operator::withdraw(std::function<void()> done) {
  withdrawn_ = true;
  stopMasterWork("it is shutting down");
  forwarder_.flush();
  election_->withdraw(std::move(done));
}

void Operator::checkOnly() {
  const auto isNamed = [this](const kube::Key& key) { return key.str() == settings_.only; };
  const auto hasIt = [&](const run::Family& family) { return std::ranges::any_of(family.source.keys(), isNamed); };
  if (cluster_.settled() && std::ranges::none_of(cluster_.families(), hasIt) &&
      !std::exchange(saidOnlyIsMissing_, true)) {
    log::always(log::Level::Error, "--only: there is no khcheck or HealthCheck " + settings_.only + "; waiting for it");
  }
}

void Operator::watchClocks() {
  tickBeforeLast_ = std::exchange(lastTick_, loop_.mono());
  clockWatch_ = loop_.after(kClockCheckInterval, [this, wall = loop_.wall()] {
    const Duration elapsed = loop_.mono() - lastTick_;
    const bool frozen = elapsed > kClockCheckInterval + kNoticeableGap;
    const bool jumped = std::chrono::abs(loop_.wall() - after(wall, elapsed)) > kNoticeableGap;
    if (frozen || jumped) {
      log::warning(frozen ? "this process stood still for " + formatDuration(elapsed) : "the wall clock jumped");
      // Deadlines have passed, or seem to have, through no fault of the checks.
      cluster_.api.health().noteOutage();
      if (masterWork_) masterWork_->reconsider();
    }
    watchClocks();
  });
}

bool Operator::expectsReports() const {
  return !settings_.forceMaster && cluster_.hasPodUnderWay();
}

bool Operator::hasUnfinishedWork() const {
  return reports_.unstored() + healthCheckReports_.unstored() > 0 || forwarder_.figures().queued > 0;
}

web::SnapshotSlices Operator::beginSnapshot(const khstate::Filter& filter) const {
  return [this,
          builder = SnapshotBuilder(cluster_, settings_, &writeRefusals_, filter)](std::size_t workloads) mutable {
    return builder.advance(workloads) ? std::optional(builder.finishAsReplica(election_->standing())) : std::nullopt;
  };
}

metrics::Figures Operator::figures() const {
  const master::Standing standing = election_->standing();
  metrics::Figures figures = figures_;
  figures.masterChangedAt = after(loop_.wall(), standing.changedAt - loop_.mono());
  figures.takeover = standing.takeover;
  figures.apiRequests = cluster_.api.counts();
  figures.apiLoads = cluster_.api.queue().loads();
  figures.apiInFlightLimit = cluster_.api.queue().inFlightLimit();
  figures.influx = forwarder_.figures();
  if (masterWork_) masterWork_->addFigures(figures);
  return figures;
}

std::uint64_t Operator::revision() const {
  const master::Standing standing = election_->standing();
  return revision_ + static_cast<std::uint64_t>(standing.changedAt.time_since_epoch().count()) +
         (standing.known ? 1 : 0);
}

std::string Operator::unreadiness() const {
  const master::Standing standing = election_->standing();
  if (withdrawn_) return "shutting down";
  if (!isFilled(cluster_, standing)) return "the cluster has not been read yet";
  // A standby stays ready, so that the Service keeps an endpoint when every replica is cut off.
  if (masterWork_ && standing.hasStandby && cluster_.api.health().sinceContact() >= kMasterContactLimit) {
    return "this master has had no contact with the API server for 30s, and asks to be passed over";
  }
  return {};
}

}  // namespace kh::control
