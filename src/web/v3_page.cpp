#include "web/v3_page.h"

#include <algorithm>
#include <map>

#include "run/schedule.h"
#include "web/status_page.h"

namespace kh::web {
namespace {

std::int64_t wholeSeconds(Duration duration) {
  return std::chrono::ceil<std::chrono::seconds>(duration).count();
}

/// v3 is not OK until then, and pipelines that apply a HealthCheck and poll this page count on that.
bool awaitsFirstResult(const khstate::Row& row) {
  return row.workload->kind == run::Kind::HealthCheck && !row.visible && row.workload->options.timing.empty();
}

KeyedRows keyByName(const khstate::Snapshot& snapshot) {
  std::map<std::string_view, int> uses;
  for (const khstate::Row& row : snapshot.rows) ++uses[row.workload->meta.key.name];
  KeyedRows rows;
  rows.reserve(snapshot.rows.size());
  for (const khstate::Row& row : snapshot.rows) {
    const kube::Key& key = row.workload->meta.key;
    rows.emplace_back(uses[key.name] > 1 ? key.str() : key.name, &row);
  }
  sortAndTellApart(rows);
  return rows;
}

void drawDetail(IndentedJson& json, const khstate::Row& row, WallTime now) {
  const run::Workload& workload = *row.workload;
  const run::State& state = *row.state;
  const run::Tally tally = state.tally();
  json.open('{');
  json.key("ok").boolean(row.ok && row.visible);
  drawErrors(json.key("errors"), row);
  json.key("consecutiveFailures").integer(tally.failuresInARow);
  json.key("runDuration").integer(state.result.duration().count());
  json.key("namespace").text(workload.meta.key.ns);
  // The uuid itself would let any reader forge the run's result.
  json.key("currentUUID").text(run::awaitsResult(workload, &state) ? "running" : "");
  json.key("lastRunUnix").integer(unixOrZero(state.claim ? state.claim->start : state.result.at));
  json.key("successCount").integer(tally.successes);
  json.key("failureCount").integer(tally.failures);
  json.key("lastOKUnix").integer(unixOrZero(tally.lastSuccess));
  json.key("lastFailureUnix").integer(unixOrZero(tally.lastFailure));
  if (!state.note.empty()) json.key("additionalMetadata").text(state.note);
  json.key("nextRunUnix").integer(unixOrZero(run::nextDue(workload, &state, now)));
  json.key("podName").text(state.claim ? std::string_view(state.claim->pod) : "");
  json.key("timeoutSeconds").integer(wholeSeconds(workload.timeout));
  json.key("runIntervalSeconds").integer(wholeSeconds(workload.interval));
  json.close('}');
}

}  // namespace

LazyText drawV3Page(const khstate::Snapshot& snapshot) {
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
