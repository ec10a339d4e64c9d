#include "web/pages/v3_page.h"

#include <algorithm>
#include <map>

#include "khcheck/schedule.h"
#include "web/pages/status_page.h"

namespace kh::web {
namespace {

std::int64_t wholeSeconds(Duration duration) {
  return std::chrono::ceil<std::chrono::seconds>(duration).count();
}

/// v3 is not OK until then, and pipelines that apply a HealthCheck and poll this page count on that.
bool awaitsFirstResult(const status::CheckStatus& row) {
  return row.check->kind == run::Kind::HealthCheck && !row.listed && row.check->annotations.timing.empty();
}

KeyedRows keyByName(const status::Snapshot& snapshot) {
  std::map<std::string_view, int> uses;
  for (const status::CheckStatus& row : snapshot.rows) ++uses[row.check->meta.key.name];
  KeyedRows rows;
  rows.reserve(snapshot.rows.size());
  for (const status::CheckStatus& row : snapshot.rows) {
    const kube::Key& key = row.check->meta.key;
    rows.emplace_back(uses[key.name] > 1 ? key.str() : key.name, &row);
  }
  sortAndTellApart(rows);
  return rows;
}

void drawDetail(IndentedJson& json, const status::CheckStatus& row, WallTime now) {
  const run::Check& check = *row.check;
  const run::State& state = *row.stored;
  const run::RunCounts counts = state.counts();
  json.open('{');
  json.key("ok").boolean(row.showsPass());
  drawErrors(json.key("errors"), row);
  json.key("consecutiveFailures").integer(counts.failuresInARow);
  json.key("runDuration").integer(state.result.duration().count());
  json.key("namespace").text(check.meta.key.ns);
  // The uuid itself would let any reader forge the run's result.
  json.key("currentUUID").text(run::awaitsResult(check, &state) ? "running" : "");
  json.key("lastRunUnix").integer(unixOrZero(state.claim ? state.claim->start : state.result.at));
  json.key("successCount").integer(counts.successes);
  json.key("failureCount").integer(counts.failures);
  json.key("lastOKUnix").integer(unixOrZero(counts.lastSuccess));
  json.key("lastFailureUnix").integer(unixOrZero(counts.lastFailure));
  if (!state.note.empty()) json.key("additionalMetadata").text(state.note);
  json.key("nextRunUnix").integer(unixOrZero(khcheck::nextDue(check, &state, now)));
  json.key("podName").text(state.claim ? std::string_view(state.claim->pod) : "");
  json.key("timeoutSeconds").integer(wholeSeconds(check.timeout));
  json.key("runIntervalSeconds").integer(wholeSeconds(check.interval));
  json.close('}');
}

}  // namespace

LazyText drawV3Page(const status::Snapshot& snapshot) {
  IndentedJson json(2 * snapshot.errorBytes());
  json.open('{');
  json.key("OK").boolean(snapshot.ok() && std::ranges::none_of(snapshot.rows, awaitsFirstResult));
  drawErrors(json.key("Errors"), snapshot);
  json.key("CheckDetails").open('{');
  for (const auto& [key, row] : keyByName(snapshot)) drawDetail(json.key(key), *row, snapshot.time);
  json.close('}');
  json.key("CurrentMaster").text(snapshot.master);
  json.key("Metadata").textMap(snapshot.metadata);
  json.close('}');
  return json.finish();
}

}  // namespace kh::web
