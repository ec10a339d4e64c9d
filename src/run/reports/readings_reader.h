#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "run/model/measurements.h"

namespace kh::run {

/// Follows a report as it is parsed, and gathers its `Metrics` and `Targets`. It refuses nothing.
class ReadingsReader {
 public:
  struct Object {};
  struct List {};
  struct Text {};
  using Value = std::variant<std::nullptr_t, bool, double, Text, Object, List>;

  void key(const std::string& name) { key_ = name; }
  /// An Object or a List lasts until end().
  void value(const Value& value);
  void end();
  [[nodiscard]] const Readings& readings() const { return readings_; }

 private:
  enum class Place : std::uint8_t { Report, RunNumbers, Targets, Target, TargetNumbers, Elsewhere };

  /// Where its members will be, if it has any.
  Place take(const Value& value);
  Place enter(const Value& value, Place place);

  std::vector<Place> path_;
  std::string key_;
  Readings readings_;
  std::string target_;
  std::optional<bool> targetOk_;
  Readings::Numbers targetNumbers_;
};

}  // namespace kh::run
