#pragma once

#include <string>

#include "run/model/state.h"

/// A khstate's `spec` is v2's and holds the result. All else is in one annotation, as v2's CRD drops other fields.
namespace kh::khstate {

run::State readState(JsonView object);
/// The body that creates the khstate or, for a stored one, the merge patch that holds only if it is unchanged.
std::string writeState(const run::State& state);

}  // namespace kh::khstate
