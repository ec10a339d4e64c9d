#pragma once

#include <cstddef>
#include <cstdint>

namespace kh::simulation {

struct Options {
  bool verbose = false;
  bool withoutPrecondition = false;
};

/// Plays one seed: three replicas, a few checks and jobs, 100 s of faults, and then a calm. Odd seeds elect by Lease.
/// Returns the number of runs, or throws BrokenPromise.
std::size_t play(std::uint64_t seed, const Options& options);

}  // namespace kh::simulation
