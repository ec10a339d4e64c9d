#include "masterCalculation/lease.h"

#include "base/log.h"

namespace kh::master {
namespace {

// The Lease expires by itself, so shutting down does not wait long to release it.
constexpr Duration kReleaseTime = 2s;

}  // namespace

Lease::Lease(kube::Api& api, Replicas& replicas, const config::Settings& settings, Channels channels)
    : loop_(api.loop()),
      replicas_(replicas),
      settings_(settings),
      channels_(channels),
      key_{.ns = settings.lease.ns, .name = settings.lease.name},
      cache_(api, {.resource = kLeases, .ns = key_.ns, .fieldSelector = "metadata.name=" + key_.name},
             [](JsonView object, const LeaseRecord*) { return readLease(object); }),
      state_{.changedAt = loop_.mono()},
      observedAt_(loop_.mono()),
      changes_(cache_.onChange([this](const LeaseRecord*, const LeaseRecord*) {
        observedAt_ = loop_.mono();
        reconsiderAfter(0s);
      })),
      access_(cache_.onAccessChange([this] { reconsiderAfter(0s); })) {}

ElectionState Lease::state() const {
  if (fallback_) return fallback_->state();
  ElectionState state = state_;
  state.known = cache_.syncedOrUnavailable();
  if (state.problem.empty()) state.problem = cache_.problem();
  return state;
}

void Lease::reconsiderAfter(Duration delay) {
  if (!withdrawn_) timer_ = loop_.after(delay, [this] { reconsider(); });
}

void Lease::reconsider() {
  if (fallBackIfForbidden() || !cache_.hasSynced() || request_) return;
  const LeaseRecord* record = cache_.find(key_);
  const std::string holder = record != nullptr ? record->holder : "";
  std::string reason = record == nullptr ? "there was no Lease" : "the Lease was released";
  if (holder == settings_.podName) {
    reason = "the Lease was its own";
  } else if (!holder.empty()) {
    stepDown(holder + " has taken the Lease");
    const Duration left = observedAt_ + record->duration - loop_.mono();
    if (left > 0s) {
      noteMaster(holder, holder + " holds the Lease");
      reconsiderAfter(left);
      return;
    }
    reason = holder + " did not renew the Lease for " + formatDuration(record->duration);
  }
  if (!renewDeadline_) noteMaster("", reason);
  if (loop_.mono() < nextAttempt_) {
    reconsiderAfter(nextAttempt_ - loop_.mono());
  } else {
    hold(record, reason);
  }
}

bool Lease::fallBackIfForbidden() {
  const bool forbidden = cache_.access() == kube::Reflector::Access::Forbidden;
  if (forbidden && !fallback_) {
    log::always(log::Level::Warning, "electing the master by name until Leases are allowed");
    request_ = {};
    stepDown("it may not read the Lease");
    fallback_.emplace(loop_, replicas_, settings_, channels_);
  } else if (!forbidden && fallback_) {
    fallback_.reset();
    state_ = {.changedAt = loop_.mono()};
    channels_.lostMaster.send("Leases are allowed now");
  }
  return forbidden;
}

void Lease::noteMaster(const std::string& name, const std::string& reason) {
  if (std::exchange(state_.master, name) == name) return;
  state_.changedAt = loop_.mono();
  log::always(log::Level::Info, "the master changes: " + reason);
}

void Lease::hold(const LeaseRecord* seen, const std::string& reason) {
  const MonoTime asked = loop_.mono();
  const auto done = [this, asked, vacantSince = observedAt_, reason](const kube::Reply& reply) {
    request_ = {};
    const Duration period = settings_.lease.retryPeriod;
    if (reply.ok()) {
      nextAttempt_ = asked + period;
      noteHeld(asked, vacantSince, reason);
    } else {
      nextAttempt_ = loop_.mono() + (reply.conflict() ? period / 10 : period / 2);
      const std::string problem = "cannot write the Lease " + key_.str() + ": " + reply.message;
      if (reply.refused() && std::exchange(state_.problem, problem) != problem) log::always(log::Level::Error, problem);
    }
    reconsiderAfter(0s);
  };
  request_ = cache_.write(key_, holdLease(seen, settings_, loop_.wall()), done);
}

void Lease::noteHeld(MonoTime asked, MonoTime vacantSince, const std::string& reason) {
  // The term counts from when the write was sent, which is no later than when other replicas saw it.
  const Duration left = asked + settings_.lease.renewDeadline - loop_.mono();
  state_.problem.clear();
  if (left <= 0s) return;
  if (!renewDeadline_) {
    state_.takeover = loop_.mono() - vacantSince;
    noteMaster(settings_.podName, settings_.podName + " holds the Lease");
    channels_.becameMaster.send(reason);
  }
  renewDeadline_ = loop_.after(left, [this] {
    const std::string why = "it could not renew the Lease within " + formatDuration(settings_.lease.renewDeadline);
    stepDown(why);
    noteMaster("", why);
  });
}

void Lease::stepDown(const std::string& reason) {
  if (std::exchange(renewDeadline_, {})) channels_.lostMaster.send(reason);
}

void Lease::withdraw(std::function<void()> done) {
  withdrawn_ = true;
  renewDeadline_ = {};
  if (fallback_) {
    fallback_->withdraw(std::move(done));
    return;
  }
  onWithdrawn_ = std::move(done);
  timer_ = loop_.after(kReleaseTime, [this] { finishWithdrawing(); });
  if (request_) {
    // The write under way may make us the holder.
    request_ = cache_.reread(key_, kube::Priority::Election, [this](const kube::Reply&) { release(); });
  } else {
    release();
  }
}

void Lease::release() {
  const LeaseRecord* record = cache_.find(key_);
  if (record == nullptr || record->holder != settings_.podName) {
    finishWithdrawing();
    return;
  }
  request_ = cache_.write(key_, releaseLease(*record, loop_.wall()), [this](const kube::Reply& reply) {
    if (reply.conflict()) {
      release();
    } else {
      finishWithdrawing();
    }
  });
}

void Lease::finishWithdrawing() {
  timer_ = {};
  request_ = {};
  std::exchange(onWithdrawn_, nullptr)();
}

}  // namespace kh::master
