#pragma once

#include <string>

#include "base/chores.h"
#include "base/log.h"
#include "kube/cache.h"

namespace kh::run {

/// Deletes this very object for a reaper, and logs that. `deleted` is called if it was ours that did it.
template <typename T>
Chores::Chore reap(kube::Cache<T>& cache, const kube::Meta& object, std::string what,
                   std::function<void()> deleted = {}, JsonObject options = {}) {
  const auto begin = [&cache, object, what = std::move(what), deleted = std::move(deleted),
                      options = std::move(options)](std::function<void()> done) {
    const auto tell = [what, deleted, done = std::move(done)](const kube::Reply& reply) {
      if (reply.ok() && !reply.absent) {
        log::info("deleted " + what);
        if (deleted) deleted();
      }
      if (reply.refused()) log::error("cannot delete " + what + ": " + reply.message);
      done();
    };
    return cache.destroy(object, kube::Priority::Background, tell, options);
  };
  return {.ns = object.key.ns, .id = object.uid, .begin = begin};
}

}  // namespace kh::run
