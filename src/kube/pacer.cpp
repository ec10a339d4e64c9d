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
constexpr int kMostInBurst = 40;
constexpr int kMostInBurstIfPrompt = 8;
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

void Pacer::Load::add(const Load& other, int times) {
  pace += times * other.pace;
  requests += times * other.requests;
  promptOnes += times * other.promptOnes;
}

Pacer::Pacer(const Loop& loop)
    : loop_(loop),
      usualTimes_(loop, kTimeAveraged),
      answers_{.countedAt = loop.mono()},
      promptNamespaces_(loop, kRememberPromptness) {}

Handle Pacer::noteSent(const Flow& flow) {
  const UsualTime* const seen = usualTimes_.find(flow);
  const bool known = seen != nullptr && seen->answers.count >= kFewestAveraged;
  const Duration usual = known ? std::max(seen->mean, kPromptAnswer) : kPromptAnswer;
  const Duration lateAfter = known ? std::min(kLateFactor * usual, kLongestExpected) : usual;
  const Load load{
      .pace = 1 / inSeconds(usual), .requests = 1, .promptOnes = promptNamespaces_.contains(flow.ns) ? 1 : 0};
  const auto place = expected_.emplace(loop_.mono() + lateAfter, std::pair(flow.ns, load));
  return Handle([this, place] { expected_.erase(place); });
}

void Pacer::noteAnswer(const Flow& flow, Duration took) {
  const MonoTime now = loop_.mono();
  answers_.add(now, kLately);
  if (took < kPromptAnswer) promptNamespaces_.add(flow.ns);
  const UsualTime* const seen = usualTimes_.find(flow);
  UsualTime usual = seen != nullptr ? *seen : UsualTime{.answers = {.countedAt = now}};
  usual.answers.add(now, kTimeAveraged);
  usual.mean += std::chrono::round<Duration>((took - usual.mean) / usual.answers.count);
  usualTimes_.add(flow, usual);
}

bool Pacer::isFull(const Load& load) const {
  const bool mayBurst = load.requests < kMostInBurst && load.promptOnes < kMostInBurstIfPrompt;
  const double lately = answers_.at(loop_.mono(), kLately) / inSeconds(kLately);
  return load.pace >= std::max(mayBurst ? kBurstPace : kLeastPace, kHeadroom * lately);
}

std::optional<Pacer::Wait> Pacer::wait() const {
  const auto first = expected_.upper_bound(loop_.mono());
  std::map<std::string_view, Load> loads;
  for (auto each = first; each != expected_.end(); ++each) loads[each->second.first].add(each->second.second);
  Load all;
  std::pair<std::string_view, Load> busiest;
  Load second;
  for (const auto& [ns, load] : loads) {
    all.add(load);
    if (load.pace > busiest.second.pace) {
      second = std::exchange(busiest, {ns, load}).second;
    } else if (load.pace > second.pace) {
      second = load;
    }
  }
  const auto isFullWithout = [&](const Load& leftOut) {
    Load rest = all;
    rest.add(leftOut, -1);
    return isFull(rest);
  };
  const bool forBusiest = isFullWithout(second);
  const bool forOthers = isFullWithout(busiest.second);
  if (!forBusiest && !forOthers) return std::nullopt;
  return Wait{.until = first->first,
              .busiestNamespace = std::string(busiest.first),
              .forBusiest = forBusiest,
              .forOthers = forOthers};
}

}  // namespace kh::kube
