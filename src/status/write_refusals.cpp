#include "status/write_refusals.h"

#include "run/model/claims.h"
#include "run/model/ownership.h"
#include "status/standstill.h"

namespace kh::status {
namespace {

// A write counts as overdue only after longer than a failover takes.
constexpr Duration kLongOverdue = 20s;
constexpr Duration kBetweenRefusalSweeps = 5s;
constexpr Duration kAskAgainAfter = 30s;
// An admission webhook may take 30 s.
constexpr Duration kDryRunTimeout = 35s;
constexpr Duration kLongestWithoutVerdict = 15s;
constexpr std::size_t kMostAtOnce = 32;

kube::Version versionOf(const run::State* state) {
  return state != nullptr ? state->meta.version : 0;
}

/// A policy may judge what changes, so the dry run is of a claim or a result.
run::State likelyWrite(const run::Check& check, const run::State* state, WallTime now) {
  if (!run::awaitsResult(check, state)) return run::withClaim(check, state, {}, {.due = now}, formatUuid(0, 0), now);
  return run::withResult(*state,
                         {.ok = false, .errors = {"dry run"}, .runDuration = "0s", .author = "dry-run", .at = now});
}

}  // namespace

WriteRefusals::WriteRefusals(kube::Api& api, const std::vector<run::KindCaches>& kinds)
    : api_(api), kinds_(kinds), timer_(api.loop().after(kLongOverdue, [this] { sweep(); })) {}

std::string_view WriteRefusals::reasonFor(const run::Check& check, const run::State* state) const {
  const auto found = findings_.find(check.meta.uid);
  if (found == findings_.end() || found->second.version != versionOf(state)) return {};
  return found->second.refusal;
}

void WriteRefusals::sweep() {
  Loop& loop = api_.loop();
  timer_ = loop.after(kBetweenRefusalSweeps, [this] { sweep(); });
  const WallTime now = loop.wall();
  std::map<std::string, Finding> current;
  // Each suspect is paired with the time of its last dry run, so that one which passes does not always come first.
  std::multimap<MonoTime, Suspect> suspects;
  for (const run::KindCaches& caches : kinds_) {
    if (!caches.store.current()) continue;
    for (const auto& shared : caches.source.nextAfter({}, SIZE_MAX)) {
      const run::Check& check = *shared;
      const kube::Key& key = check.meta.key;
      const run::State* state = caches.store.find(key);
      const run::Pod* pod = caches.pods.ofOpenRun(state);
      const bool overdue = writeDueAt(check, state, pod, now).value_or(now) <= after(now, -kLongOverdue);
      if (!overdue && reasonFor(check, state).empty()) continue;
      const auto found = current.insert(findings_.extract(check.meta.uid)).position;
      const MonoTime asked = found != current.end() ? found->second.askedAt : MonoTime::min();
      const bool undecided = found != current.end() && found->second.unansweredSince && found->second.refusal.empty();
      if (undecided || asked < loop.mono() - kAskAgainAfter)
        suspects.emplace(asked, Suspect{&caches, key, check.meta.uid});
    }
  }
  findings_ = std::move(current);
  for (auto& [ns, inquiry] : inquiries_) inquiry.suspects.clear();
  for (const auto& [asked, suspect] : suspects) inquiries_[suspect.key.ns].suspects.push_back(suspect);
  for (auto next = inquiries_.begin(); next != inquiries_.end();) {
    const auto& [ns, inquiry] = *next++;
    // A dry run that is still under way is slow, and the namespace's other dry runs may be slow too.
    askNext(std::string(ns), inquiry.requests.empty() ? 1 : kMostAtOnce);
  }
}

void WriteRefusals::askNext(const std::string& ns, std::size_t atOnce) {
  Inquiry& inquiry = inquiries_.at(ns);
  for (; inquiry.requests.size() < atOnce && !inquiry.suspects.empty(); inquiry.suspects.pop_front()) {
    const Suspect& suspect = inquiry.suspects.front();
    const run::Check* check = suspect.caches->source.find(suspect.key);
    if (check != nullptr && !inquiry.requests.contains(suspect.uid))
      inquiry.requests[suspect.uid] = ask(suspect, *check);
  }
  if (inquiry.requests.empty()) inquiries_.erase(ns);
}

Handle WriteRefusals::ask(const Suspect& suspect, const run::Check& check) {
  const run::State* state = suspect.caches->store.find(suspect.key);
  kube::Call call = kube::dryRun(suspect.caches->store.requestToWrite(likelyWrite(check, state, api_.loop().wall())));
  call.priority = kube::Priority::Background;
  call.timeout = kDryRunTimeout;
  return api_.call(std::move(call),
                   [this, suspect, version = versionOf(state), askedAt = api_.loop().mono()](const kube::Reply& reply) {
                     Inquiry& inquiry = inquiries_.at(suspect.key.ns);
                     inquiry.requests.erase(suspect.uid);
                     if (!noteAnswer(suspect.uid, version, askedAt, reply)) inquiry.suspects.clear();
                     askNext(suspect.key.ns, kMostAtOnce);
                   });
}

bool WriteRefusals::noteAnswer(const std::string& uid, kube::Version version, MonoTime askedAt,
                               const kube::Reply& reply) {
  const MonoTime now = api_.loop().mono();
  if (!reply.unavailable()) {
    const bool refused = reply.refused() && !reply.notFound() && !reply.namespaceTerminating();
    findings_[uid] = {.version = version, .askedAt = now, .refusal = refused ? reply.message : ""};
    return refused;
  }
  Finding& finding = findings_[uid];
  if (finding.version != version) finding = {.version = version};
  finding.askedAt = now;
  const kube::ServerHealth& health = api_.health();
  if (!finding.unansweredSince || health.failedAfter(*finding.unansweredSince)) finding.unansweredSince = askedAt;
  if (!health.outage().empty() || health.failedAfter(askedAt)) return false;
  if (now - *finding.unansweredSince >= kLongestWithoutVerdict) finding.refusal = reply.message;
  return true;
}

}  // namespace kh::status
