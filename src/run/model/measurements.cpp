#include "run/model/measurements.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace kh::run {
namespace {

// The bytes that the stored form needs for its keys, its time and its count.
constexpr std::size_t kRoomForFrame = 128;
constexpr std::int64_t kMostDropped = 1'000'000'000;

/// Collects targets and numbers for as long as their stored form fits the limits.
class Keeper {
 public:
  explicit Keeper(const Readings& readings) : readings_(readings) {}

  Measurements keep() {
    kept_.dropped = readings_.dropped;
    addTargets(false);
    kept_.numbers = takeNumbers(readings_.numbers);
    addNumbersOfTargets(false);
    addTargets(true);
    addNumbersOfTargets(true);
    kept_.dropped = std::clamp<std::int64_t>(kept_.dropped, 0, kMostDropped);
    return std::move(kept_);
  }

 private:
  bool fits(std::size_t bytes) {
    if (bytes > room_) return false;
    room_ -= bytes;
    return true;
  }

  void addTargets(bool ok) {
    constexpr std::size_t kMarks = std::string_view("[,1],").size();
    for (const auto& [name, target] : readings_.targets) {
      if (target.ok != ok) continue;
      if (kept_.targets.size() < Measurements::kMostTargets && !isBlank(name) &&
          name.size() <= Measurements::kLongestTargetName && fits(jsonText(name).size() + kMarks)) {
        kept_.targets.push_back({.name = name, .ok = ok});
      } else {
        ++kept_.dropped;
      }
    }
  }

  void addNumbersOfTargets(bool ok) {
    for (Measurements::Target& target : kept_.targets) {
      if (target.ok == ok) target.numbers = takeNumbers(readings_.targets.at(target.name).numbers);
    }
  }

  std::vector<Measurements::Number> takeNumbers(const Readings::Numbers& numbers) {
    std::vector<Measurements::Number> taken;
    for (const auto& [name, value] : numbers) {
      const auto known = indexes_.find(name);
      const bool isNew = known == indexes_.end();
      const std::size_t index = isNew ? kept_.names.size() : known->second;
      if (numbers_ == Measurements::kMostNumbers || !std::isfinite(value) || isBlank(name) ||
          name.size() > Measurements::kLongestNumberName ||
          !fits((isNew ? jsonText(name).size() + 1 : 0) + std::to_string(index).size() + formatNumber(value).size() +
                2)) {
        ++kept_.dropped;
        continue;
      }
      if (isNew) indexes_.emplace(kept_.names.emplace_back(name), index);
      taken.push_back({.name = index, .value = value});
      ++numbers_;
    }
    taken.shrink_to_fit();
    return taken;
  }

  const Readings& readings_;
  Measurements kept_;
  std::map<std::string, std::size_t> indexes_;
  std::size_t numbers_ = 0;
  std::size_t room_ = Measurements::kMostBytes - kRoomForFrame;
};

std::string writeNumbers(std::vector<std::string> items, const std::vector<Measurements::Number>& numbers) {
  for (const auto& [name, value] : numbers) {
    items.push_back(std::to_string(name));
    items.push_back(formatNumber(value));
  }
  return jsonList(items);
}

Readings::Numbers readNumbers(std::span<const JsonView> items, const std::vector<std::string>& names) {
  Readings::Numbers numbers;
  for (; items.size() >= 2; items = items.subspan(2)) {
    const auto index = static_cast<std::size_t>(items[0].integer());
    if (index < names.size() && names[index].size() <= Measurements::kLongestNumberName)
      numbers[names[index]] = items[1].number().value_or(NAN);
  }
  return numbers;
}

std::int64_t millisecondsOf(std::optional<WallTime> time) {
  return time.value_or(WallTime()).time_since_epoch().count();
}

}  // namespace

std::size_t Measurements::count() const {
  std::size_t total = numbers.size();
  for (const Target& target : targets) total += 1 + target.numbers.size();
  return total;
}

std::size_t Measurements::bytes() const {
  std::size_t total = count() * sizeof(Number);
  for (const std::string& name : names) total += sizeof(std::string) + name.size();
  for (const Target& target : targets) total += sizeof target + target.name.size();
  return total;
}

SharedMeasurements keepWithinLimits(const Readings& readings) {
  if (readings.numbers.empty() && readings.targets.empty() && readings.dropped <= 0) return nullptr;
  return std::make_shared<const Measurements>(Keeper(readings).keep());
}

SharedMeasurements allDropped(const SharedMeasurements& measurements) {
  if (!measurements) return nullptr;
  return keepWithinLimits(
      {.dropped = measurements->dropped + std::ssize(measurements->numbers) + std::ssize(measurements->targets)});
}

JsonObject writeMeasurements(const Measurements& measurements, std::optional<WallTime> resultAt) {
  std::vector<std::string> targets;
  targets.reserve(measurements.targets.size());
  for (const auto& [name, ok, numbers] : measurements.targets)
    targets.push_back(writeNumbers({jsonText(name), ok ? "1" : "0"}, numbers));
  return JsonObject()
      .integer("resultAt", millisecondsOf(resultAt))
      .integer("dropped", measurements.dropped)
      .texts("names", measurements.names)
      .raw("numbers", writeNumbers({}, measurements.numbers))
      .raw("targets", jsonList(targets));
}

SharedMeasurements readMeasurements(JsonView stored, std::optional<WallTime> resultAt) {
  if (!stored || stored["resultAt"].integer() != millisecondsOf(resultAt)) return nullptr;
  const std::vector<std::string> names = stored["names"].texts();
  Readings readings{.numbers = readNumbers(stored["numbers"].items(), names),
                    .dropped = std::clamp<std::int64_t>(stored["dropped"].integer(), 0, kMostDropped)};
  for (const JsonView target : stored["targets"].items()) {
    const std::vector<JsonView> items = target.items();
    if (items.size() < 2) continue;
    readings.targets[items[0].text()] = {.ok = items[1].integer() == 1,
                                         .numbers = readNumbers(std::span(items).subspan(2), names)};
  }
  return keepWithinLimits(readings);
}

}  // namespace kh::run
