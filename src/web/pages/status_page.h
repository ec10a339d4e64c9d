#pragma once

#include <string>

#include "status/snapshot.h"
#include "web/pages/indented_json.h"

namespace kh::web {

/// v2's JSON status page. The snapshot must outlive it.
LazyText drawStatusPage(const status::Snapshot& snapshot);

using KeyedRows = std::vector<std::pair<std::string, const status::CheckStatus*>>;
/// A HealthCheck whose key another kind has too gets a suffix. The rows must be of one snapshot.
void sortAndTellApart(KeyedRows& rows);
void drawErrors(IndentedJson& json, const status::CheckStatus& row);
/// Every problem and error, as a list.
void drawErrors(IndentedJson& json, const status::Snapshot& snapshot);

}  // namespace kh::web
