#include "run/reports/readings_reader.h"

#include <algorithm>
#include <utility>

namespace kh::run {

void ReadingsReader::value(const Value& value) {
  const Place inner = path_.empty() ? Place::Report : take(value);
  if (std::holds_alternative<Object>(value) || std::holds_alternative<List>(value)) path_.push_back(inner);
}

ReadingsReader::Place ReadingsReader::take(const Value& value) {
  const auto* number = std::get_if<double>(&value);
  switch (path_.back()) {
    case Place::Report: {
      const std::string field = lowerCase(key_);
      if (field == "metrics") return enter(value, Place::RunNumbers);
      if (field == "targets") return enter(value, Place::Targets);
      if (field == "dropped" && number != nullptr)
        readings_.dropped += static_cast<std::int64_t>(std::clamp(*number, 0.0, 1e9));
      break;
    }
    case Place::Targets:
      target_ = key_;
      if (std::holds_alternative<Object>(value)) return Place::Target;
      ++readings_.dropped;
      break;
    case Place::Target: {
      const std::string field = lowerCase(key_);
      if (field == "metrics") return enter(value, Place::TargetNumbers);
      if (const auto* ok = std::get_if<bool>(&value); ok != nullptr && field == "ok") targetOk_ = *ok;
      break;
    }
    case Place::RunNumbers:
    case Place::TargetNumbers:
      if (number != nullptr) {
        (path_.back() == Place::RunNumbers ? readings_.numbers : targetNumbers_)[key_] = *number;
      } else {
        ++readings_.dropped;
      }
      break;
    case Place::Elsewhere:
      break;
  }
  return Place::Elsewhere;
}

ReadingsReader::Place ReadingsReader::enter(const Value& value, Place place) {
  if (std::holds_alternative<Object>(value)) return place;
  // Go writes a map that was never made as null.
  if (!std::holds_alternative<std::nullptr_t>(value)) ++readings_.dropped;
  return Place::Elsewhere;
}

void ReadingsReader::end() {
  const Place left = path_.back();
  path_.pop_back();
  if (left != Place::Target) return;
  Readings::Numbers numbers = std::exchange(targetNumbers_, {});
  // A target that does not say how it fared is neither a pass nor a failure.
  if (const std::optional<bool> ok = std::exchange(targetOk_, std::nullopt)) {
    readings_.targets[target_] = {.ok = *ok, .numbers = std::move(numbers)};
  } else {
    ++readings_.dropped;
  }
}

}  // namespace kh::run
