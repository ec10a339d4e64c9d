#include "masterCalculation/election.h"

#include "masterCalculation/alphabetical.h"
#include "masterCalculation/forced.h"
#include "masterCalculation/lease.h"

namespace kh::master {

std::unique_ptr<Election> makeElection(kube::Api& api, Replicas& replicas, const config::Settings& settings,
                                       Channels channels) {
  if (settings.forceMaster) return std::make_unique<Forced>(api.loop(), replicas, settings, channels);
  if (settings.lease.enabled) return std::make_unique<Lease>(api, replicas, settings, channels);
  return std::make_unique<Alphabetical>(api.loop(), replicas, settings, channels);
}

}  // namespace kh::master
