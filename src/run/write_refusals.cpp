#include "run/write_refusals.h"

#include "run/claims.h"
#include "run/schedule.h"
#include "run/staleness.h"

namespace kh::run {
namespace {

// Longer than a failover takes.
constexpr Duration kLongOverdue = 20s;
constexpr Duration kBetweenSweeps = 5s;
constexpr Duration kAskAgainAfter = 30s;
// An admission webhook may take 30 s.
constexpr Duration kDryRunTimeout = 35s;
constexpr Duration kLongestWithoutVerdict = 15s;
constexpr std::size_t kMostAtOnce = 32;

kube::Version versionOf(const State* state) {
  return state != nullptr ? state->meta.version : 0;
}

/// A policy may judge what changes, so the dry run is of a claim or a result.
State likelyWrite(const Workload& workload, const State* state, WallTime now) {
  if (!awaitsResult(workload, state)) return withClaim(workload, state, {}, {.due = now}, formatUuid(0, 0), now);
  return withResult(*state, {.ok = false, .errors = {"dry run"}, .runDuration = "0s", .author = "dry-run", .at = now});
}

}  // namespace

WriteRefusals::WriteRefusals(kube::Api& api, const std::vector<Family>& families)
    : api_(api), families_(families), timer_(api.loop().after(kLongOverdue, [this] { sweep(); })) {}

std::string_view WriteRefusals::reasonFor(const Workload& workload, const State* state) const {
  const auto found = findings_.find(workload.meta.uid);
  if (found == findings_.end() || found->second.version != versionOf(state)) return {};
  return found->second.refusal;
}

void WriteRefusals::sweep() {
  Loop& loop = api_.loop();
  timer_ = loop.after(kBetweenSweeps, [this] { sweep(); });
  const WallTime now = loop.wall();
  std::map<std::string, Finding> current;
  // With when each was last asked about, so that one which passes does not always come first.
  std::multimap<MonoTime, Suspect> suspects;
  for (const Family& family : families_) {
    if (!family.store.current()) continue;
    family.source.forEach([&](const Workload& workload) {
      const kube::Key& key = workload.meta.key;
      const State* state = family.store.find(key);
      const Pod* pod = family.pods.ofOpenRun(state);
      const bool overdue = writeDueAt(workload, state, pod, now).value_or(now) <= after(now, -kLongOverdue);
      if (!overdue && reasonFor(workload, state).empty()) return;
      const auto found = current.insert(findings_.extract(workload.meta.uid)).position;
      const MonoTime asked = found != current.end() ? found->second.askedAt : MonoTime::min();
      const bool undecided = found != current.end() && found->second.unansweredSince && found->second.refusal.empty();
      if (undecided || asked < loop.mono() - kAskAgainAfter)
        suspects.emplace(asked, Suspect{&family, key, workload.meta.uid});
    });
  }
  findings_ = std::move(current);
  for (auto& [ns, inquiry] : inquiries_) inquiry.suspects.clear();
  for (const auto& [asked, suspect] : suspects) inquiries_[suspect.key.ns].suspects.push_back(suspect);
  for (auto next = inquiries_.begin(); next != inquiries_.end();) {
    const auto& [ns, inquiry] = *next++;
    // One that is still under way is slow, as the others may be.
    askNext(std::string(ns), inquiry.requests.empty() ? 1 : kMostAtOnce);
  }
}

void WriteRefusals::askNext(const std::string& ns, std::size_t atOnce) {
  Inquiry& inquiry = inquiries_.at(ns);
  for (; inquiry.requests.size() < atOnce && !inquiry.suspects.empty(); inquiry.suspects.pop_front()) {
    const Suspect& suspect = inquiry.suspects.front();
    const Workload* workload = suspect.family->source.find(suspect.key);
    if (workload != nullptr && !inquiry.requests.contains(suspect.uid))
      inquiry.requests[suspect.uid] = ask(suspect, *workload);
  }
  if (inquiry.requests.empty()) inquiries_.erase(ns);
}

Handle WriteRefusals::ask(const Suspect& suspect, const Workload& workload) {
  const State* state = suspect.family->store.find(suspect.key);
  kube::Call call =
      kube::dryRun(suspect.family->store.requestToWrite(likelyWrite(workload, state, api_.loop().wall())));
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

}  // namespace kh::run
