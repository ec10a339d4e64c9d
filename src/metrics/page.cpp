#include "metrics/page.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <ranges>
#include <utility>

namespace kh::metrics {
namespace {

constexpr std::string_view kPrefix = "kuberhealthy_";

std::string serialize(std::string name, std::string help, Series series) {
  using enum prometheus::MetricType;
  const auto scalar = name.ends_with("_total") ? Counter : Gauge;
  const auto type = series.empty() || series[0].histogram.bucket.empty() ? scalar : Histogram;
  std::vector<prometheus::MetricFamily> families;
  families.push_back({.name = std::move(name), .help = std::move(help), .type = type, .metric = std::move(series)});
  return prometheus::TextSerializer().Serialize(families);
}

/// Each series' line, without the family's name and with the line break.
std::vector<std::string> serializeLines(Series series) {
  const std::string text = serialize({}, {}, std::move(series));
  std::vector<std::string> lines;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = text.find('\n', start) + 1;
    if (text[start] != '#') lines.emplace_back(text, start, end - start);
  }
  return lines;
}

}  // namespace

std::vector<std::string> serializeLabels(std::vector<Labels> sets) {
  Series series;
  series.reserve(sets.size());
  // Only the labels are wanted, and NaN is the value that prometheus-cpp writes fastest.
  for (Labels& labels : sets) series.push_back(sample(std::numeric_limits<double>::quiet_NaN(), std::move(labels)));
  std::vector<std::string> lines = serializeLines(std::move(series));
  for (std::string& line : lines) {
    line.resize(line.starts_with('{') ? line.rfind('}') : 0);
    line.erase(0, 1);
  }
  return lines;
}

void Page::add(const std::string& name, std::string help, Series series) {
  if (!series.empty()) text_ += serialize(std::string(kPrefix) + name, std::move(help), std::move(series));
}

void Page::add(const std::string& name, std::string help, const std::vector<double>& values,
               const std::function<void(std::size_t, std::string&)>& appendLabels) {
  if (values.empty()) return;
  std::vector<double> distinct;
  std::ranges::unique_copy(values, std::back_inserter(distinct));
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  Series series;
  series.reserve(distinct.size());
  for (const double value : distinct) series.push_back(sample(value));
  const std::vector<std::string> endings = serializeLines(std::move(series));

  const std::string fullName = std::string(kPrefix) + name;
  text_ += serialize(fullName, std::move(help), {});
  for (std::size_t index = 0; index < values.size(); ++index) {
    text_.append(fullName) += '{';
    appendLabels(index, text_);
    const auto ending = std::ranges::lower_bound(distinct, values[index]) - distinct.begin();
    (text_ += '}') += endings[static_cast<std::size_t>(ending)];
  }
}

void Page::extend(const std::string& name, std::string_view help, Series series) {
  if (series.empty()) return;
  const std::string fullName = std::string(kPrefix) + name;
  if (std::exchange(extendedFamily_, name) != name) text_ += serialize(fullName, std::string(help), {});
  for (const std::string& line : serializeLines(std::move(series))) text_.append(fullName).append(line);
}

}  // namespace kh::metrics
