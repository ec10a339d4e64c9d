#include "metrics/labels.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace kh::metrics {
namespace {

constexpr std::array<std::string_view, 4> kOwnLabels = {"check", "namespace", "status", "error"};

bool isWellKnown(std::string_view key) {
  return key == "kuberhealthy.io/severity" || key == "kuberhealthy.io/category";
}

std::string prometheusName(const std::string& key) {
  std::string name = isWellKnown(key) ? key.substr(key.find('/') + 1) : key;
  std::ranges::replace_if(name, [](unsigned char character) { return std::isalnum(character) == 0; }, '_');
  return name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0 ? "_" + name : name;
}

std::string_view limit(std::string_view text, std::size_t maxLength) {
  return maxLength == 0 ? text : cutUtf8(text, maxLength);
}

}  // namespace

std::string errorLabel(const std::vector<std::string_view>& errors, std::size_t maxLength) {
  std::string label;
  for (const std::string_view& error : errors) {
    if (&error != errors.data()) label += '|';
    // With room for the character that the limit falls in.
    label += validUtf8(maxLength == 0 ? error : cutUtf8(error, maxLength + 4));
    if (maxLength != 0 && label.size() >= maxLength) break;
  }
  std::ranges::replace(label, '"', '\'');
  label.resize(limit(label, maxLength).size());
  return label;
}

StringMap exportedLabels(const StringMap& labels, const config::MetricsSettings& settings) {
  StringMap exported;
  for (const auto& label : labels) {
    const std::string name = prometheusName(label.first);
    const auto namesIt = [&](const std::string& entry) { return entry == label.first || entry == name; };
    if (std::ranges::none_of(settings.labelAllowlist, namesIt) ||
        std::ranges::any_of(settings.labelDenylist, namesIt) || std::ranges::count(kOwnLabels, name) > 0 ||
        name.starts_with("__")) {
      continue;
    }
    if (isWellKnown(label.first) || !exported.contains(name)) {
      exported[name] = limit(label.second, settings.labelValueMaxLength);
    }
  }
  return exported;
}

}  // namespace kh::metrics
