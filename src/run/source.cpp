#include "run/source.h"

#include <stdexcept>

namespace kh::run {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the kinds that have a phase keep the callback
Handle Source::setPhase(const Workload& workload, Phase /*phase*/, kube::OnReply /*done*/) {
  throw std::logic_error(workload.label() + " has no phase");
}

}  // namespace kh::run
