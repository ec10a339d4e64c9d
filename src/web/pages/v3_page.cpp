#include "web/pages/v3_page.h"

#include <algorithm>
#include <map>

#include "khcheck/schedule.h"
#include "web/pages/status_json.h"

namespace kh::web {
namespace {

std::int64_t wholeSeconds(Duration duration) {
  return std::chrono::ceil<std::chrono::seconds>(duration).count();
}

/// v3's page is not OK until a new HealthCheck has a result. Pipelines that apply one and poll the page count on that.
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
  return rows;
}

OrderedJson drawV3Details(const status::CheckStatus& row, const std::vector<std::string>& errors, WallTime now) {
  const run::Check& check = *row.check;
  const run::State& state = *row.stored;
  const run::RunCounts counts = state.counts();
  OrderedJson json;
  json["ok"] = row.showsPass();
  json["errors"] = errors;
  json["consecutiveFailures"] = counts.failuresInARow;
  json["runDuration"] = state.result.duration().count();
  json["namespace"] = check.meta.key.ns;
  // The uuid itself would let any reader forge the run's result.
  json["currentUUID"] = run::awaitsResult(check, &state) ? "running" : "";
  json["lastRunUnix"] = unixOrZero(state.claim ? state.claim->start : state.result.at);
  json["successCount"] = counts.successes;
  json["failureCount"] = counts.failures;
  json["lastOKUnix"] = unixOrZero(counts.lastSuccess);
  json["lastFailureUnix"] = unixOrZero(counts.lastFailure);
  if (!state.note.empty()) json["additionalMetadata"] = state.note;
  json["nextRunUnix"] = unixOrZero(khcheck::nextDue(check, &state, now));
  json["podName"] = state.claim ? std::string_view(state.claim->pod) : "";
  json["timeoutSeconds"] = wholeSeconds(check.timeout);
  json["runIntervalSeconds"] = wholeSeconds(check.interval);
  return json;
}

}  // namespace

std::string drawV3Page(const status::Snapshot& snapshot) {
  StatusJson page(snapshot, snapshot.ok() && std::ranges::none_of(snapshot.rows, awaitsFirstResult));
  page.addDetails("CheckDetails", keyByName(snapshot),
                  [&](const auto& row, const auto& errors) { return drawV3Details(row, errors, snapshot.time); });
  return page.finish();
}

}  // namespace kh::web
