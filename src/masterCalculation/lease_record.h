#pragma once

#include <cstdint>
#include <string>

#include "config/settings.h"
#include "kube/api.h"

namespace kh::master {

inline constexpr kube::Resource kLeases{.root = "/apis/coordination.k8s.io/v1", .plural = "leases"};

struct LeaseRecord {
  kube::Meta meta;
  /// The holder's pod name, or empty once the Lease is released.
  std::string holder;
  Duration duration{};
  std::int64_t transitions = 0;
};

LeaseRecord readLease(JsonView object);

/// Creates, takes over or renews the Lease, provided that it still equals `seen`. Null means that there is no Lease.
kube::Call holdLease(const LeaseRecord* seen, const config::Settings& settings, WallTime now);
kube::Call releaseLease(const LeaseRecord& held, WallTime now);

}  // namespace kh::master
