#pragma once

#include <cstdint>
#include <string>

#include "config/settings.h"
#include "kube/api.h"

namespace kh::master {

inline constexpr kube::Resource kLeases{.root = "/apis/coordination.k8s.io/v1", .plural = "leases"};

struct LeaseRecord {
  kube::Meta meta;
  /// Empty once it is released.
  std::string holder;
  Duration duration{};
  std::int64_t transitions = 0;
};

LeaseRecord readLease(JsonView object);

/// Creates, takes over or renews the Lease, if it is still `seen`, which is null for none.
kube::Call holdLease(const LeaseRecord* seen, const config::Settings& settings, WallTime now);
kube::Call releaseLease(const LeaseRecord& held, WallTime now);

}  // namespace kh::master
