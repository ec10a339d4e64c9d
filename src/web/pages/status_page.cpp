#include "web/pages/status_page.h"

#include <algorithm>

namespace kh::web {
namespace {

void drawDetails(IndentedJson& json, const status::Snapshot& snapshot, bool jobs) {
  KeyedRows rows;
  for (const status::CheckStatus& row : snapshot.rows) {
    if (row.listed && (row.check->kind == run::Kind::KhJob) == jobs) rows.emplace_back(row.check->meta.key.str(), &row);
  }
  sortAndTellApart(rows);
  json.open('{');
  for (const auto& [key, shown] : rows) {
    const status::CheckStatus& row = *shown;
    const run::Result& result = row.stored->result;
    json.key(key).open('{');
    json.key("OK").boolean(!row.showsFailure());
    drawErrors(json.key("Errors"), row);
    json.key("RunDuration").text(result.runDuration);
    json.key("Namespace").text(row.check->meta.key.ns);
    json.key("Node").text(result.node);
    if (result.at) json.key("LastRun").text(formatTime(*result.at));
    json.key("AuthoritativePod").text(result.author);
    json.key("uuid").text(row.uuid);
    json.close('}');
  }
  json.close('}');
}

}  // namespace

void sortAndTellApart(KeyedRows& rows) {
  // By the whole text, as v2 sorts: `team-a/dns` comes before `team/dns`. Of equals, the HealthCheck comes last.
  std::ranges::sort(rows);
  for (std::size_t index = rows.size(); index-- > 1;) {
    if (rows[index].first == rows[index - 1].first) rows[index].first += " (HealthCheck)";
  }
}

void drawErrors(IndentedJson& json, const status::CheckStatus& row) {
  json.open('[');
  json.bulkyTexts([&row] { return row.errors(); });
  json.close(']');
}

void drawErrors(IndentedJson& json, const status::Snapshot& snapshot) {
  json.open('[');
  for (const std::string& problem : snapshot.ownErrors()) json.text(problem);
  for (const status::CheckStatus& row : snapshot.rows) {
    json.bulkyTexts([&row] {
      std::vector<std::string_view> errors = row.errors();
      std::erase_if(errors, isBlank);
      return errors;
    });
  }
  json.close(']');
}

LazyText drawStatusPage(const status::Snapshot& snapshot) {
  IndentedJson json(2 * snapshot.errorBytes());
  json.open('{');
  json.key("OK").boolean(snapshot.ok());
  drawErrors(json.key("Errors"), snapshot);
  drawDetails(json.key("CheckDetails"), snapshot, false);
  drawDetails(json.key("JobDetails"), snapshot, true);
  json.key("CurrentMaster").text(snapshot.master);
  json.key("Metadata").textMap(snapshot.metadata);
  json.close('}');
  return json.finish();
}

}  // namespace kh::web
