#pragma once

#include <string>

#include "run/state.h"
#include "run/workload.h"

namespace kh::run {

/// Names the field that keeps us from making a pod, or is empty. All else is for the API server to judge.
std::string findPodSpecProblem(JsonView podSpec, const std::string& path);

/// The checker pod for a claim, as JSON. The workload's podSpec must have no problem.
std::string renderPod(const Workload& workload, const Claim& claim, const std::string& reportingUrl);

}  // namespace kh::run
