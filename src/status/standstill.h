#pragma once

#include <map>
#include <optional>
#include <string>

#include "run/model/check.h"
#include "run/model/state.h"
#include "run/pods/pods.h"

namespace kh::status {

/// Shorter gaps are failovers and restarts of the API server, which should page nobody.
inline constexpr Duration kToleratedStoppage = 60s;

/// Since when a claim or a result should have been stored, which may be still to come. `pod` is the latest run's, or
/// null.
std::optional<WallTime> writeDueAt(const run::Check& check, const run::State* state, const run::Pod* pod, WallTime now);

std::string describeStandstill(WallTime due);

/// Finds that runs have been due for long while none has begun or ended. It catches what no replica can see directly:
/// a master that does nothing, or that may read everything and write nothing.
class Standstill {
 public:
  explicit Standstill(WallTime now) : now_(now) {}

  /// For every check and job, until isRuledOut(). `refused` says that its state may not be written.
  void consider(const run::Check& check, const run::State* state, const run::Pods& pods, bool refused);
  [[nodiscard]] bool isRuledOut() const { return ruledOut_; }
  [[nodiscard]] std::optional<WallTime> since() const;

 private:
  struct Namespace {
    WallTime earliestDue = WallTime::max();
    bool refused = false;
  };

  WallTime now_;
  std::map<std::string, Namespace> namespaces_;
  bool ruledOut_ = false;
};

}  // namespace kh::status
