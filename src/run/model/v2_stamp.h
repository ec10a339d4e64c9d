#pragma once

#include "run/model/check.h"
#include "run/model/pod.h"
#include "run/model/state.h"

/// A v2 master that stops writes the khstate of each open run as if the run had ended: with its uuid, the time, and the
/// result before it, or OK if there was none. We call that a stamp. It is no report.
namespace kh::run {

/// `pod` is that of the state's uuid, or null. `podInterrupted` says that it was deleted before it had ended.
bool isV2Stamp(const State& state, const Pod* pod, bool podInterrupted);
/// Whether `now`, the khstate that replaced `seen`, is a stamp on a run whose result `seen` already had.
bool stampsOverResult(const State& now, const State& seen);
/// Whether a stamp may be shown until the run has a result. A check's failure is the one before; an OK may be made up.
bool standsMeanwhile(const Result& stamp, const Check& check);

}  // namespace kh::run
