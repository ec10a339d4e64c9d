#include "web/status_page.h"

#include <algorithm>

#include "web/indented_json.h"

namespace kh::web {
namespace {

void drawErrors(IndentedJson& json, const khstate::Snapshot& snapshot) {
  json.open('[');
  for (const std::string& problem : snapshot.problems) json.text(problem);
  for (const khstate::Row& row : snapshot.rows) {
    for (const std::string& error : row.errors) {
      if (!isBlank(error)) json.text(error);
    }
  }
  json.close(']');
}

void drawDetails(IndentedJson& json, const khstate::Snapshot& snapshot, bool jobs) {
  std::vector<std::pair<std::string, const khstate::Row*>> rows;
  for (const khstate::Row& row : snapshot.rows) {
    if (row.visible && (row.workload->kind == run::Kind::Job) == jobs)
      rows.emplace_back(row.workload->meta.key.str(), &row);
  }
  // By the whole text, as v2 sorts: `team-a/dns` comes before `team/dns`.
  std::ranges::sort(rows);
  json.open('{');
  for (const auto& [key, shown] : rows) {
    const khstate::Row& row = *shown;
    const run::Result& result = row.state->result;
    json.key(key).open('{');
    json.key("OK").boolean(row.ok);
    json.key("Errors").texts(row.errors);
    json.key("RunDuration").text(result.runDuration);
    json.key("Namespace").text(row.workload->meta.key.ns);
    json.key("Node").text(result.node);
    if (result.at) json.key("LastRun").text(formatTime(*result.at));
    json.key("AuthoritativePod").text(result.author);
    json.key("uuid").text(row.uuid);
    json.close('}');
  }
  json.close('}');
}

}  // namespace

std::string drawStatusPage(const khstate::Snapshot& snapshot) {
  IndentedJson json;
  json.open('{');
  json.key("OK").boolean(snapshot.ok());
  drawErrors(json.key("Errors"), snapshot);
  drawDetails(json.key("CheckDetails"), snapshot, false);
  drawDetails(json.key("JobDetails"), snapshot, true);
  json.key("CurrentMaster").text(snapshot.master);
  json.key("Metadata").textMap(*snapshot.metadata);
  json.close('}');
  return json.finish();
}

}  // namespace kh::web
