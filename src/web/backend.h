#pragma once

#include <string>

#include "metrics/replica_metrics.h"
#include "status/snapshot.h"

namespace kh::web {

/// What the pages show. None of it makes a request to the API server.
class Backend : public Immovable {
 public:
  [[nodiscard]] virtual status::Snapshot snapshot(const status::Filter& filter) const = 0;
  [[nodiscard]] virtual metrics::ReplicaMetrics replicaMetrics() const = 0;
  /// Grows whenever the snapshot would differ, other than by the passing of time.
  [[nodiscard]] virtual std::uint64_t revision() const = 0;
  /// Why this replica should get no traffic; empty if it should.
  [[nodiscard]] virtual std::string unreadiness() const = 0;
};

}  // namespace kh::web
