#include "masterCalculation/alphabetical.h"

#include <algorithm>

#include "base/log.h"

namespace kh::master {

Ranking sortRunningPods(const std::vector<Replica>& replicas) {
  const bool anyReady = std::ranges::any_of(
      replicas, [](const Replica& replica) { return replica.running && !replica.meta.deleting && !replica.unready; });
  Ranking ranking;
  for (const Replica& replica : replicas) {
    if (!replica.running) continue;
    if (replica.meta.deleting) {
      ranking.passedOver.push_back(replica.meta.key.name + ", which is terminating");
    } else if (replica.unready && anyReady) {
      ranking.passedOver.push_back(replica.meta.key.name + ", which is not ready");
    } else {
      ranking.eligible.push_back(replica.meta.key.name);
    }
  }
  std::ranges::sort(ranking.eligible);
  return ranking;
}

bool sameName(std::string_view one, std::string_view other) {
  return lowerCase(one) == lowerCase(other);
}

Alphabetical::Alphabetical(Loop& loop, Replicas& replicas, const config::Settings& settings, Channels channels)
    : loop_(loop),
      settings_(settings),
      channels_(channels),
      replicas_(replicas),
      lastMasterChangeTime_(loop_.mono()),
      changes_(replicas.onChange([this] { reconsider(); })) {}

ElectionState Alphabetical::state() const {
  return {.master = ranking_.first(),
          .changedAt = lastMasterChangeTime_,
          .known = replicas_.watch().syncedOrUnavailable(),
          .problem = replicas_.watch().problem(),
          .hasStandby = ranking_.eligible.size() > 1,
          .takeover = takeover_};
}

void Alphabetical::withdraw(std::function<void()> done) {
  withdrawn_ = true;
  settling_ = {};
  done();
}

void Alphabetical::reconsider() {
  const std::vector<Replica> replicas = replicas_.all();
  Ranking ranking = sortRunningPods(replicas);
  if (!withdrawn_) explain(replicas, ranking);
  const std::string before = std::exchange(ranking_, std::move(ranking)).first();
  const std::string first = ranking_.first();
  if (first == before) return;

  lastMasterChangeTime_ = loop_.mono();
  settling_ = {};
  std::string reason = first.empty() ? "no pod is eligible" : first + " is the first eligible pod by name";
  if (!before.empty()) {
    const bool stillEligible = std::ranges::count(ranking_.eligible, before) > 0;
    reason += stillEligible ? ", ahead of " + before : "; " + before + " is gone, terminating or not ready";
  }
  log::always(log::Level::Info, "the master changes: " + reason);
  if (std::exchange(isMaster_, false)) channels_.lostMaster.send(reason);
  if (sameName(first, settings_.podName) && !withdrawn_) {
    settling_ = loop_.after(settings_.masterSettlePeriod, [this] { becomeMaster(); });
  }
}

void Alphabetical::explain(const std::vector<Replica>& replicas, const Ranking& ranking) {
  for (const std::string& passed : ranking.passedOver) {
    if (std::ranges::count(ranking_.passedOver, passed) == 0)
      log::always(log::Level::Info, "passing over pod " + passed);
  }
  const bool missing = std::ranges::none_of(
      replicas, [this](const Replica& replica) { return sameName(replica.meta.key.name, settings_.podName); });
  if (missing && !selfMissing_) {
    log::always(log::Level::Error, "this replica can never be master: no pod named " + quote(settings_.podName) +
                                       " has the label " + settings_.replicaSelector + " in namespace " +
                                       quote(settings_.podNamespace) +
                                       "; check POD_NAME, POD_NAMESPACE and the label, or use --forceMaster");
  }
  selfMissing_ = missing;
}

void Alphabetical::becomeMaster() {
  isMaster_ = true;
  takeover_ = loop_.mono() - lastMasterChangeTime_;
  channels_.becameMaster.send("its name has been first for " + formatDuration(settings_.masterSettlePeriod));
}

}  // namespace kh::master
