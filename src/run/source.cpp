#include "run/source.h"

#include <stdexcept>

namespace kh::run {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the kinds that have a phase keep the callback
Handle Source::setPhase(const Workload& workload, Phase /*phase*/, kube::OnReply /*done*/) {
  throw std::logic_error(workload.label() + " has no phase");
}

Handle Store::write(const State& state, kube::Priority priority, kube::OnReply done) {
  kube::Call call = requestToWrite(state);
  call.priority = priority;
  return send(state.meta.key, std::move(call),
              [this, key = state.meta.key, tell = std::move(done)](const kube::Reply& reply) {
                if (!reply.ok() && !reply.conflict() && !reply.notFound()) failedWrites_.add(key);
                tell(reply);
              });
}

}  // namespace kh::run
