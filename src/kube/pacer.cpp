#include "kube/pacer.h"

#include <algorithm>
#include <cmath>

namespace kh::kube {
namespace {

// So a fast server has 8 in flight, and one that takes 250 ms has 40.
constexpr double kBurstPace = 160;
constexpr Duration kPromptAnswer = 50ms;
// A server that is slow from its load answers no faster for more requests, and each costs us a connection. So a burst
// has at most so many in flight, and only the few if the server has just shown that it can be prompt.
constexpr std::size_t kMostInBurst = 40;
constexpr std::size_t kMostInBurstIfPrompt = 8;
constexpr Duration kRememberPromptness = 10s;
// Past those, the pace is what the work needs: a little over 1,000 runs a minute, or more than was needed lately.
constexpr double kLeastPace = 80;
constexpr double kHeadroom = 1.5;
constexpr Duration kLately = 2min;
// A request that is later than this no longer counts, so that others go on.
constexpr int kLateFactor = 5;
constexpr Duration kLongestExpected = 1s;
// A flow's usual time is the mean of its last few seconds. With too few answers it has none, and each of its requests
// counts only for as long as a prompt one would.
constexpr Duration kTimeAveraged = 3s;
constexpr double kFewestAveraged = 4;

}  // namespace

double Pacer::FadingCount::at(MonoTime now, Duration memory) const {
  return count * std::exp(inSeconds(countedAt - now) / inSeconds(memory));
}

void Pacer::FadingCount::add(MonoTime now, Duration memory) {
  *this = {.count = at(now, memory) + 1, .countedAt = now};
}

Pacer::Pacer(const Loop& loop) : loop_(loop), usualTimes_(loop, kTimeAveraged), answers_{.countedAt = loop.mono()} {}

Handle Pacer::noteSent(const Flow& flow) {
  const UsualTime* const seen = usualTimes_.find(flow);
  const bool known = seen != nullptr && seen->answers.count >= kFewestAveraged;
  const Duration usual = known ? std::max(seen->mean, kPromptAnswer) : kPromptAnswer;
  const Duration lateAfter = known ? std::min(kLateFactor * usual, kLongestExpected) : usual;
  const auto place = expected_.emplace(loop_.mono() + lateAfter, 1 / inSeconds(usual));
  return Handle([this, place] { expected_.erase(place); });
}

void Pacer::noteAnswer(const Flow& flow, Duration took) {
  const MonoTime now = loop_.mono();
  answers_.add(now, kLately);
  if (took < kPromptAnswer) promptUntil_ = now + kRememberPromptness;
  const UsualTime* const seen = usualTimes_.find(flow);
  UsualTime usual = seen != nullptr ? *seen : UsualTime{.answers = {.countedAt = now}};
  usual.answers.add(now, kTimeAveraged);
  usual.mean += std::chrono::round<Duration>((took - usual.mean) / usual.answers.count);
  usualTimes_.add(flow, usual);
}

std::optional<MonoTime> Pacer::fullUntil() const {
  const auto first = expected_.upper_bound(loop_.mono());
  std::size_t count = 0;
  double pace = 0;
  for (auto each = first; each != expected_.end(); ++each, ++count) pace += each->second;
  const bool mayBurst = count < (loop_.mono() < promptUntil_ ? kMostInBurstIfPrompt : kMostInBurst);
  const double lately = answers_.at(loop_.mono(), kLately) / inSeconds(kLately);
  const double needed = std::max(mayBurst ? kBurstPace : kLeastPace, kHeadroom * lately);
  return pace >= needed ? std::optional(first->first) : std::nullopt;
}

}  // namespace kh::kube
