#include "metrics/measurements.h"

#include <ranges>
#include <span>

#include "metrics/labels.h"

namespace kh::metrics {
namespace {

using run::Measurements;
using status::CheckStatus;

// A part of a long page is made again for each piece that it falls in, so parts are small.
constexpr std::size_t kSeriesInPart = 32;

template <typename Item, typename Visit>
void inParts(const std::vector<Item>& items, Visit visit) {
  for (std::size_t first = 0; first < items.size(); first += kSeriesInPart)
    visit(std::span(items).subspan(first, std::min(kSeriesInPart, items.size() - first)));
}

Labels labelsOf(const CheckStatus& row, const Labels& own = {}) {
  Labels labels = {{"check", checkLabel(*row.check)}, {"namespace", row.check->meta.key.ns}};
  labels.insert(labels.end(), own.begin(), own.end());
  return labels;
}

void addNumbers(Page& page, const CheckStatus& row, std::string_view target,
                const std::vector<Measurements::Number>& numbers) {
  inParts(numbers, [&](std::span<const Measurements::Number> part) {
    page.addBulky("check_measurement", "A number that the check's last run reported.", [&row, target, part] {
      Series series;
      for (const auto& [name, value] : part) {
        series.push_back(
            sample(value, labelsOf(row, {{"name", row.measurements->names[name]}, {"target", std::string(target)}})));
      }
      return series;
    });
  });
}

void addTargets(Page& page, const CheckStatus& row) {
  inParts(row.measurements->targets, [&](std::span<const Measurements::Target> part) {
    page.addBulky("check_target", "1 if the target passed in the check's last run, 0 if it failed.", [&row, part] {
      Series series;
      for (const auto& target : part) series.push_back(sample(target.ok, labelsOf(row, {{"target", target.name}})));
      return series;
    });
  });
}

std::size_t longestOf(std::ranges::range auto&& names) {
  std::size_t longest = 0;
  for (const std::string& name : names) longest = std::max(longest, name.size());
  return longest;
}

}  // namespace

void addMeasurements(Page& page, const status::Snapshot& snapshot) {
  std::vector<const CheckStatus*> rows;
  for (const CheckStatus& row : snapshot.rows) {
    if (row.measurements != nullptr) rows.push_back(&row);
  }
  Series dropped;
  for (const CheckStatus* row : rows) {
    addNumbers(page, *row, "", row->measurements->numbers);
    for (const Measurements::Target& target : row->measurements->targets)
      addNumbers(page, *row, target.name, target.numbers);
    dropped.push_back(sample(row->measurements->dropped, labelsOf(*row)));
  }
  for (const CheckStatus* row : rows) addTargets(page, *row);
  page.add("check_measurements_dropped", "Targets and numbers of the check's last run that were unusable or surplus.",
           std::move(dropped));
}

std::size_t measurementBytes(const status::Snapshot& snapshot) {
  constexpr std::size_t kFrameOfLine = 100;
  std::size_t bytes = 0;
  for (const CheckStatus& row : snapshot.rows) {
    if (row.measurements == nullptr) continue;
    const kube::Key& key = row.check->meta.key;
    const std::size_t line = kFrameOfLine + (2 * key.ns.size()) + key.name.size() + longestOf(row.measurements->names) +
                             longestOf(std::views::transform(row.measurements->targets, &Measurements::Target::name));
    bytes += line * row.measurements->count();
  }
  return bytes;
}

}  // namespace kh::metrics
