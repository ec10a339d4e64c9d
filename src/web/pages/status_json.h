#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "status/snapshot.h"

namespace kh::web {

/// The status pages keep their keys in upstream's order.
using OrderedJson = nlohmann::ordered_json;
using KeyedRows = std::vector<std::pair<std::string, const status::CheckStatus*>>;

/// What v2's and v3's status pages have in common. Each shows a check's errors twice, in its details and in the list
/// of all errors, and both copies count against the page's budget.
class StatusJson {
 public:
  using DrawDetails = std::function<OrderedJson(const status::CheckStatus&, const std::vector<std::string>& errors)>;

  /// Begins the page with `OK` and `Errors`. The snapshot must outlive this object.
  StatusJson(const status::Snapshot& snapshot, bool ok);

  /// Adds an object with the details of the rows, sorted by key. The rows must be those of the snapshot.
  void addDetails(const std::string& name, KeyedRows rows, const DrawDetails& draw);
  /// Ends the page with `CurrentMaster` and `Metadata`, and indents it by two spaces.
  std::string finish();

 private:
  const status::Snapshot& snapshot_;
  /// The errors of each row of the snapshot, cut to the budget.
  std::vector<std::vector<std::string>> errors_;
  OrderedJson::object_t page_;
};

}  // namespace kh::web
