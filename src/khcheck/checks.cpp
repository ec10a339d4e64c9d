#include "khcheck/checks.h"

#include "khcheck/spec.h"

namespace kh::khcheck {

Checks::Checks(kube::Api& api, const config::Settings& settings)
    : CachedSourceOf(api, {.resource = kResource, .ns = settings.targetNamespace},
                     [this, &api, &settings](JsonView object, const run::Check* held) {
                       run::Check check = readSpec(object, held, settings, api.loop().wall());
                       check.madeAgain = held != nullptr ? held->madeAgain || held->meta.uid != check.meta.uid
                                                         : deleted_.contains(check.meta.key);
                       return check;
                     }),
      deleted_(api.loop(), 5min),
      deletions_(cache().onChange([this](const run::Check* before, const run::Check* now) {
        if (now == nullptr) deleted_.add(before->meta.key);
      })) {}

}  // namespace kh::khcheck
