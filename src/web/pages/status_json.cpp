#include "web/pages/status_json.h"

#include <algorithm>

#include "status/page_budget.h"

namespace kh::web {

StatusJson::StatusJson(const status::Snapshot& snapshot, bool ok) : snapshot_(snapshot) {
  const status::PageBudget budget(snapshot, status::kErrorBudget / 2,
                                  [](const status::CheckStatus& row) { return status::writtenSize(row.errors()); });
  OrderedJson allErrors = snapshot.ownErrors();
  for (const status::CheckStatus& row : snapshot.rows) {
    errors_.push_back(status::cutErrors(row.errors(), budget.limitFor(row)));
    for (const std::string& error : errors_.back()) {
      if (!isBlank(error)) allErrors.push_back(error);
    }
  }
  // An ordered object copies all its members each time that it grows.
  constexpr std::size_t kKeysOfPage = 6;
  page_.reserve(kKeysOfPage);
  page_["OK"] = ok;
  page_["Errors"] = std::move(allErrors);
}

void StatusJson::addDetails(const std::string& name, KeyedRows rows, const DrawDetails& draw) {
  // v2 sorts by the whole key, so `team-a/dns` comes before `team/dns`. Of equal keys, the HealthCheck's comes last.
  std::ranges::sort(rows);
  OrderedJson::object_t details;
  details.reserve(rows.size());
  std::string_view previousKey;
  for (const auto& [key, row] : rows) {
    const auto index = static_cast<std::size_t>(row - snapshot_.rows.data());
    details.emplace_back(key == previousKey ? key + " (HealthCheck)" : key,
                         draw(*row, std::exchange(errors_[index], {})));
    previousKey = key;
  }
  page_[name] = std::move(details);
}

std::string StatusJson::finish() {
  page_["CurrentMaster"] = snapshot_.master;
  page_["Metadata"] = snapshot_.metadata;
  return OrderedJson(std::move(page_)).dump(2, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace kh::web
