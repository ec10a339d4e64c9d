#pragma once

namespace kh::testing {

using namespace kh::run;

inline PastRun pastRun(WallTime ended, PastRun::Kind kind = PastRun::Kind::Passed) {
  return {.ended = std::chrono::floor<std::chrono::seconds>(ended), .took = 1500ms, .kind = kind};
}

}  // namespace kh::testing
