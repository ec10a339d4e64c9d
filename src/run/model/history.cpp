#include "run/model/history.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace kh::run {
namespace {

constexpr std::int64_t kHoursKept = 24;
// Anyone who may edit the record can put any number in it, and we add them up.
constexpr std::int64_t kLargestNumber = std::int64_t{1} << 36;

using Triple = std::array<std::int64_t, 3>;

/// Reads `a,b,c a,b,c ...`, where each `a` is a step from the one before.
std::vector<Triple> readTriples(std::string_view text, std::size_t most) {
  std::vector<Triple> triples;
  while (!text.empty() && triples.size() < most) {
    Triple triple{};
    for (std::int64_t& number : triple) {
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error != std::errc() || number > kLargestNumber || number < -kLargestNumber) return triples;
      text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
    }
    if (!triples.empty()) triple[0] += triples.back()[0];
    if (triple[1] < 0 || triple[2] < 0) return triples;
    triples.push_back(triple);
  }
  return triples;
}

void appendTriple(std::string& text, std::int64_t& previous, const Triple& triple) {
  if (!text.empty() && text.back() != ';') text += ' ';
  text.append(std::to_string(triple[0] - previous)).append(1, ',');
  text.append(std::to_string(triple[1])).append(1, ',').append(std::to_string(triple[2]));
  previous = triple[0];
}

template <typename Time>
std::int64_t hourOf(Time time) {
  return std::chrono::floor<std::chrono::hours>(time).time_since_epoch().count();
}

}  // namespace

History::History(std::string_view text) {
  const std::size_t split = std::min(text.find(';'), text.size());
  for (const auto& [ended, took, kind] : readTriples(text.substr(0, split), kMostRuns)) {
    runs_.push_back({.ended = std::chrono::sys_seconds(std::chrono::seconds(ended)),
                     .took = std::chrono::milliseconds(took),
                     .kind = static_cast<PastRun::Kind>(std::min<std::int64_t>(kind, 2))});
  }
  for (const auto& [number, passed, failed] : readTriples(text.substr(std::min(split + 1, text.size())), kHoursKept)) {
    hours_.push_back({.number = number, .passed = passed, .failed = failed});
  }
}

void History::add(const PastRun& run) {
  if (runs_.size() == kMostRuns) runs_.erase(runs_.begin());
  runs_.push_back(run);
  const std::int64_t now = hourOf(run.ended);
  std::erase_if(hours_, [&](const Hour& hour) { return hour.number > now + 1 || hour.number <= now - kHoursKept; });
  auto hour = std::ranges::find(hours_, now, &Hour::number);
  if (hour == hours_.end()) hour = hours_.insert(hour, {.number = now});
  ++(run.kind == PastRun::Kind::Passed ? hour->passed : hour->failed);
}

std::optional<double> History::uptime(WallTime now) const {
  std::int64_t passed = 0;
  std::int64_t all = 0;
  for (const Hour& hour : hours_) {
    if (hour.number <= hourOf(now) - kHoursKept) continue;
    passed += hour.passed;
    all += hour.passed + hour.failed;
  }
  if (all == 0) return std::nullopt;
  return static_cast<double>(passed) / static_cast<double>(all);
}

std::string History::str() const {
  std::string text;
  if (runs_.empty()) return text;
  std::int64_t previous = 0;
  for (const PastRun& run : runs_) {
    appendTriple(text, previous,
                 {run.ended.time_since_epoch().count(), run.took.count(), static_cast<std::int64_t>(run.kind)});
  }
  text += ';';
  previous = 0;
  for (const Hour& hour : hours_) appendTriple(text, previous, {hour.number, hour.passed, hour.failed});
  return text;
}

}  // namespace kh::run
