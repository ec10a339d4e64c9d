#include "khjob/jobs.h"

#include "base/log.h"
#include "khcheck/spec.h"

namespace kh::khjob {

run::Check readSpec(JsonView object, const run::Check* held, const config::Settings& settings, WallTime now) {
  run::Check job = khcheck::readSpec(object, held, settings, now, {.kind = run::Kind::KhJob});
  const std::string& phase = object["spec"]["phase"].text();
  if (phase.empty()) return job;
  // Only an empty phase asks for a run.
  job.phase = phase == "Running" ? run::Phase::Running : run::Phase::Completed;
  if (phase == "Running" || phase == "Completed") return job;
  job.warnings.push_back("spec.phase is " + quote(phase) + ", so it counts as Completed; leave it empty to run");
  if (held == nullptr || held->phase != job.phase)
    log::always(log::Level::Warning, job.label() + ": " + job.warnings.back());
  return job;
}

Jobs::Jobs(kube::Api& api, const config::Settings& settings, run::CachedSource& checks)
    : CachedSourceOf(api, {.resource = kResource, .ns = settings.targetNamespace},
                     [&api, &settings](JsonView object, const run::Check* held) {
                       return readSpec(object, held, settings, api.loop().wall());
                     }),
      checks_(checks) {}

bool Jobs::ready() const {
  return cache().hasSynced() && checks_.cache().syncedOrUnavailable();
}

Handle Jobs::onChange(std::function<void(const kube::Key&)> listener) {
  const auto both = std::make_shared<std::pair<Handle, Handle>>();
  both->first = checks_.onChange([this, listener](const kube::Key& key) {
    if (cache().find(key) != nullptr) listener(key);
  });
  both->second = CachedSourceOf::onChange(std::move(listener));
  return Handle([both] { *both = {}; });
}

Handle Jobs::setPhase(const run::Check& job, run::Phase phase, const kube::OnReply& done) {
  const std::string patch =
      JsonObject()
          .object("metadata", kube::precondition(job.meta.version))
          .object("spec", JsonObject().text("phase", phase == run::Phase::Running ? "Running" : "Completed"))
          .str();
  return cache().write(job.meta.key, {.method = "PATCH", .path = kResource.path(job.meta.key), .body = patch}, done);
}

}  // namespace kh::khjob
