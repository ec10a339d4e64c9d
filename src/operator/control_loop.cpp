#include "operator/control_loop.h"

#include "base/log.h"
#include "masterCalculation/forced.h"
#include "masterCalculation/lease.h"

namespace kh {
namespace {

std::unique_ptr<master::Election> makeElection(kube::Api& api, master::Replicas& replicas,
                                               const config::Settings& settings, master::Channels channels) {
  if (settings.forceMaster) return std::make_unique<master::Forced>(api.loop(), replicas, settings, channels);
  if (settings.lease.enabled) return std::make_unique<master::Lease>(api, replicas, settings, channels);
  return std::make_unique<master::Alphabetical>(api.loop(), replicas, settings, channels);
}

}  // namespace

ControlLoop::ControlLoop(Loop& loop, const MasterWork::Parts& parts, master::Replicas& replicas)
    : parts_(parts),
      becameMaster_(loop, [this](const std::string& reason) { becomeMaster(reason); }),
      lostMaster_(loop, [this](const std::string& reason) { stop(reason); }),
      election_(makeElection(parts.caches.api, replicas, parts.settings, {becameMaster_, lostMaster_})) {}

void ControlLoop::becomeMaster(const std::string& reason) {
  if (parts_.settings.only.empty()) {
    start(reason);
  } else {
    debugRun_.emplace(parts_.caches, parts_.settings.only, [this, reason] { start(reason); });
  }
}

void ControlLoop::start(const std::string& reason) {
  if (withdrawn_) return;
  log::always(log::Level::Info, parts_.settings.podName + " is master now: " + reason);
  masterWork_.reset();
  masterWork_ = std::make_unique<MasterWork>(parts_, *election_);
  ++transitions_;
}

void ControlLoop::stop(const std::string& reason) {
  if (!masterWork_) return;
  log::always(log::Level::Info, parts_.settings.podName + " is no longer master: " + reason);
  masterWork_.reset();
  ++transitions_;
}

void ControlLoop::withdraw(std::function<void()> done) {
  withdrawn_ = true;
  stop("it is shutting down");
  election_->withdraw(std::move(done));
}

}  // namespace kh
