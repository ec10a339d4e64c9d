#pragma once

#include "masterCalculation/election.h"
#include "masterCalculation/replicas.h"

namespace kh::master {

struct Ranking {
  /// The names of the eligible pods, sorted bytewise. The first is master.
  std::vector<std::string> eligible;
  /// The Running pods that are not eligible, each with its reason.
  std::vector<std::string> passedOver;

  [[nodiscard]] std::string first() const { return eligible.empty() ? "" : eligible.front(); }
};

Ranking sortRunningPods(const std::vector<Replica>& replicas);
bool sameName(std::string_view one, std::string_view other);

/// v2's election: the first Running pod by name is master, once it has been first for the settle period. Pods that are
/// terminating or not ready are passed over.
class Alphabetical final : public Election {
 public:
  Alphabetical(Loop& loop, Replicas& replicas, const config::Settings& settings, Channels channels);

  [[nodiscard]] ElectionState state() const override;
  void withdraw(std::function<void()> done) override;

 private:
  void reconsider();
  void explain(const std::vector<Replica>& replicas, const Ranking& ranking);
  void becomeMaster();

  Loop& loop_;
  const config::Settings& settings_;
  Channels channels_;
  const Replicas& replicas_;
  Ranking ranking_;
  MonoTime lastMasterChangeTime_;
  std::optional<Duration> takeover_;
  bool isMaster_ = false;
  bool withdrawn_ = false;
  bool selfMissing_ = false;
  Handle settling_;
  Handle changes_;
};

}  // namespace kh::master
