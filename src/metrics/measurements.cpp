#include "metrics/measurements.h"

#include <algorithm>
#include <ranges>

#include "metrics/labels.h"
#include "status/page_budget.h"

namespace kh::metrics {
namespace {

using run::Measurements;
using status::CheckStatus;

void addNumbers(Page& page, const CheckStatus& row, const Measurements& measurements) {
  const std::string identity = identityLabels(*row.check) + ",";
  const auto add = [&](const std::string& target, const std::vector<Measurements::Number>& numbers) {
    for (const auto& [name, value] : numbers) {
      page.addSeries("check_measurement", "A number that the check's last run reported.",
                     identity + serializeLabels({{"name", measurements.names[name]}, {"target", target}}), value);
    }
  };
  add("", measurements.numbers);
  for (const Measurements::Target& target : measurements.targets) add(target.name, target.numbers);
}

std::size_t longestOf(std::ranges::range auto&& names) {
  std::size_t longest = 0;
  for (const std::string& name : names) longest = std::max(longest, name.size());
  return longest;
}

/// About how many bytes the series of a row's targets and numbers take, if each has the longest of their names.
std::size_t seriesBytes(const CheckStatus& row) {
  if (row.measurements == nullptr) return 0;
  constexpr std::size_t kFrameOfLine = 80;
  const kube::Key& key = row.check->meta.key;
  const std::size_t line = kFrameOfLine + (2 * key.ns.size()) + key.name.size() + longestOf(row.measurements->names) +
                           longestOf(std::views::transform(row.measurements->targets, &Measurements::Target::name));
  return line * row.measurements->count();
}

}  // namespace

void addMeasurements(Page& page, const status::Snapshot& snapshot) {
  const status::PageBudget budget(snapshot, status::kMeasurementBudget, seriesBytes);
  auto rows = snapshot.rows | std::views::filter([](const CheckStatus& row) { return row.measurements != nullptr; });
  const auto shownOf = [&budget](const CheckStatus& row) {
    return status::cutMeasurements(row.stored->result.measurements, seriesBytes(row), budget.limitFor(row));
  };
  for (const CheckStatus& row : rows) addNumbers(page, row, *shownOf(row));
  for (const CheckStatus& row : rows) {
    const run::SharedMeasurements shown = shownOf(row);
    for (const Measurements::Target& target : shown->targets) {
      page.addSeries("check_target", "1 if the target passed in the check's last run, 0 if it failed.",
                     identityLabels(*row.check) + "," + serializeLabels({{"target", target.name}}), target.ok ? 1 : 0);
    }
  }
  for (const CheckStatus& row : rows) {
    page.addSeries("check_measurements_dropped",
                   "Targets and numbers of the check's last run that were unusable or surplus.",
                   identityLabels(*row.check), static_cast<double>(shownOf(row)->dropped));
  }
}

}  // namespace kh::metrics
