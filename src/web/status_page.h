#pragma once

#include <string>

#include "khstate/snapshot.h"
#include "web/indented_json.h"

namespace kh::web {

/// v2's JSON status page. The snapshot must outlive it.
LazyText drawStatusPage(const khstate::Snapshot& snapshot);

using KeyedRows = std::vector<std::pair<std::string, const khstate::Row*>>;
/// A HealthCheck whose key another kind has too gets a suffix. The rows must be of one snapshot.
void sortAndTellApart(KeyedRows& rows);
void drawErrors(IndentedJson& json, const khstate::Row& row);
/// Every problem and error, as a list.
void drawErrors(IndentedJson& json, const khstate::Snapshot& snapshot);

}  // namespace kh::web
