#pragma once

#include <string>

#include "base/log.h"
#include "kube/cache/cache.h"

namespace kh::kube {

/// Deletes an object for a reaper, and logs the deletion. `deleted` is called only if the object was not already gone.
template <typename T>
Handle reap(Cache<T>& cache, const Meta& object, std::string what, std::function<void()> done,
            std::function<void()> deleted = {}, JsonObject options = {}) {
  const auto tell = [what = std::move(what), deleted = std::move(deleted), done = std::move(done)](const Reply& reply) {
    if (reply.ok() && !reply.absent) {
      log::info("deleted " + what);
      if (deleted) deleted();
    }
    if (reply.refused()) log::error("cannot delete " + what + ": " + reply.message);
    done();
  };
  return cache.destroy(object, Priority::Background, tell, std::move(options));
}

}  // namespace kh::kube
