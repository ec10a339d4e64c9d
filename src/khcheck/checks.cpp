#include "khcheck/checks.h"

namespace kh::khcheck {

Checks::Checks(kube::Api& api, const config::Settings& settings)
    : CachedSourceOf(api, {.resource = kResource, .ns = settings.targetNamespace},
                     [&api, &settings](JsonView object, const run::Workload* held) {
                       return run::readWorkload(object, run::Kind::Check, held, settings, api.loop().wall());
                     }) {}

}  // namespace kh::khcheck
