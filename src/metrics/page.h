#pragma once

#include <prometheus/client_metric.h>

#include <functional>
#include <string>
#include <vector>

namespace kh::metrics {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using Series = std::vector<prometheus::ClientMetric>;

template <typename Number>
prometheus::ClientMetric sample(Number number, Labels labels = {}) {
  const auto value = static_cast<double>(number);
  return {.label = std::move(labels), .counter = {value}, .gauge = {value}};
}

/// Writes each set of labels as it stands between a series' braces.
std::vector<std::string> serializeLabels(std::vector<Labels> sets);

/// Prometheus's text format. prometheus-cpp writes the headings, labels and numbers. It is slow at labels, and a check
/// has the same on nine series, so a large family is joined from pieces that it has written once.
class Page {
 public:
  /// Adds a family: a counter if the name ends in `_total`, and otherwise a gauge or a histogram.
  void add(const std::string& name, std::string help, Series series);
  /// Adds a family with a series for each value. `appendLabels` writes the labels of the value with that index.
  void add(const std::string& name, std::string help, const std::vector<double>& values,
           const std::function<void(std::size_t, std::string&)>& appendLabels);
  /// Adds more series to the family that was last extended, or begins a new family if the name differs.
  void extend(const std::string& name, std::string_view help, Series series);
  void reserve(std::size_t bytes) { text_.reserve(bytes); }
  std::string finish() { return std::move(text_); }

 private:
  std::string text_;
  std::string extendedFamily_;
};

}  // namespace kh::metrics
