#pragma once

#include <prometheus/client_metric.h>

#include <functional>
#include <string>
#include <vector>

#include "base/format/lazy_text.h"

namespace kh::metrics {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using Series = std::vector<prometheus::ClientMetric>;

template <typename Number>
prometheus::ClientMetric sample(Number number, Labels labels = {}) {
  const auto value = static_cast<double>(number);
  return {.label = std::move(labels), .counter = {value}, .gauge = {value}};
}

/// Each set as it stands between a series' braces.
std::vector<std::string> serializeLabels(std::vector<Labels> sets);

/// Prometheus's text format. prometheus-cpp writes the headings, labels and numbers. It is slow at labels, and a check
/// has the same on nine series, so a large family is joined from pieces that it has written once.
class Page {
 public:
  explicit Page(std::size_t bulk) : text_(bulk) {}

  /// A name that ends in `_total` is a counter's.
  void add(const std::string& name, std::string help, Series series);
  /// `appendLabels` is given each value's index in turn.
  void add(const std::string& name, std::string help, const std::vector<double>& values,
           const std::function<void(std::size_t, LazyText&)>& appendLabels);
  /// Adds to the family `name`, which it begins if need be, series that may be made only as the page is read.
  void addBulky(const std::string& name, std::string_view help, std::function<Series()> makeSeries);
  void reserve(std::size_t bytes) { text_.held().reserve(bytes); }
  LazyText finish() { return std::move(text_); }

 private:
  LazyText text_;
  std::string bulkyFamily_;
};

}  // namespace kh::metrics
