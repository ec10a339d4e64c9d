#include "checks/support/controller_zone.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace kh::checks {
namespace {

using Start = ControllerZone::Start;

/// UTC comes first. These are real zones and not offsets, so that the day on which the clocks change is judged right.
const std::vector<TimeZone>& everyZone() {
  static const std::vector<TimeZone> kZones = [] {
    std::vector<TimeZone> zones(1);
    const std::filesystem::path root = "/usr/share/zoneinfo";
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root, absent)) {
      const std::string name = entry.path().lexically_relative(root).string();
      // A link is another name for a zone. What is in lower case is a table, or a copy of the database.
      if (entry.is_symlink() || name.front() >= 'a') continue;
      if (const Expected<TimeZone> zone = TimeZone::find(name)) zones.push_back(*zone);
    }
    return zones;
  }();
  return kZones;
}

/// The zones that fit the most starts, in the order of everyZone().
std::vector<TimeZone> bestFitting(const std::vector<Start>& starts) {
  const std::vector<TimeZone>& zones = everyZone();
  std::vector<int> votes(zones.size());
  for (const Start& start : starts) {
    std::map<std::chrono::seconds, bool> fitsByOffset;
    for (std::size_t index = 0; index < zones.size(); ++index) {
      const auto [known, isNew] = fitsByOffset.try_emplace(zones[index].offsetAt(start.time));
      if (isNew) known->second = start.fits(known->first);
      if (known->second) ++votes[index];
    }
  }
  const int most = std::ranges::max(votes);
  std::vector<TimeZone> best;
  for (std::size_t index = 0; index < zones.size(); ++index) {
    if (votes[index] == most) best.push_back(zones[index]);
  }
  return best;
}

/// Many zones fit a schedule such as `0 9-17 * * *`, and to allow for them all would hide a missed start for hours.
std::vector<TimeZone> preferUtc(std::vector<TimeZone> zones) {
  if (zones.front().isUtc()) zones.resize(1);
  return zones;
}

}  // namespace

bool ControllerZone::Start::fits(std::chrono::seconds offset) const {
  const WallTime local = std::chrono::floor<std::chrono::minutes>(time + offset);
  return schedule.next(local - 1min) == local;
}

ControllerZone::ControllerZone(const std::vector<Start>& evidence) : likeliest_(bestFitting(evidence)) {}

std::vector<TimeZone> ControllerZone::candidates(const std::optional<Start>& last) const {
  if (!last) return likeliest_;
  std::vector<TimeZone> zones = preferUtc(likeliest_);
  if (std::ranges::none_of(zones, [&](const TimeZone& zone) { return last->fits(zone.offsetAt(last->time)); })) {
    // Either this CronJob's schedule was edited since its last start, or the other CronJobs mislead.
    std::ranges::copy(preferUtc(bestFitting({*last})), std::back_inserter(zones));
  }
  return zones;
}

}  // namespace kh::checks
