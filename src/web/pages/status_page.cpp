#include "web/pages/status_page.h"

#include "web/pages/status_json.h"

namespace kh::web {
namespace {

KeyedRows listedRows(const status::Snapshot& snapshot, bool jobs) {
  KeyedRows rows;
  for (const status::CheckStatus& row : snapshot.rows) {
    if (row.listed && (row.check->kind == run::Kind::KhJob) == jobs) rows.emplace_back(row.check->meta.key.str(), &row);
  }
  return rows;
}

OrderedJson drawV2Details(const status::CheckStatus& row, const std::vector<std::string>& errors) {
  const run::Result& result = row.stored->result;
  OrderedJson json;
  json["OK"] = !row.showsFailure();
  json["Errors"] = errors;
  json["RunDuration"] = result.runDuration;
  json["Namespace"] = row.check->meta.key.ns;
  json["Node"] = result.node;
  if (result.at) json["LastRun"] = formatTime(*result.at);
  json["AuthoritativePod"] = result.author;
  json["uuid"] = row.uuid;
  return json;
}

}  // namespace

std::string drawStatusPage(const status::Snapshot& snapshot) {
  StatusJson page(snapshot, snapshot.ok());
  page.addDetails("CheckDetails", listedRows(snapshot, false), drawV2Details);
  page.addDetails("JobDetails", listedRows(snapshot, true), drawV2Details);
  return page.finish();
}

}  // namespace kh::web
