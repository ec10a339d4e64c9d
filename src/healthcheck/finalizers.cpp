#include "healthcheck/finalizers.h"

#include "base/log.h"

namespace kh::healthcheck {

void Finalizers::sweep() {
  std::deque<WorkQueue::Item> items;
  for (const HealthCheck& check : cache_.all()) {
    std::vector<std::string> others = check.finalizers;
    if (std::erase(others, "kuberhealthy.io/healthcheck") == 0) continue;
    const JsonObject metadata = kube::precondition(check.meta.version).texts("finalizers", others);
    const kube::Call call{.method = "PATCH",
                          .path = kResource.path(check.meta.key),
                          .body = JsonObject().object("metadata", metadata).str(),
                          .priority = kube::Priority::Background};
    const auto begin = [this, call, key = check.meta.key, label = check.label()](const std::function<void()>& done) {
      return cache_.write(key, call, [label, done](const kube::Reply& reply) {
        if (reply.ok()) log::info(label + ": removed v3's finalizer, as it is being deleted");
        if (reply.refused() && !reply.notFound())
          log::error(label + ": cannot remove v3's finalizer: " + reply.message);
        done();
      });
    };
    // A patch that was sent for an older version will meet a conflict, so each version gets its own patch.
    items.push_back(
        {.ns = check.meta.key.ns, .id = check.meta.uid + "/" + std::to_string(check.meta.version), .begin = begin});
  }
  queue_.assign(std::move(items));
}

}  // namespace kh::healthcheck
