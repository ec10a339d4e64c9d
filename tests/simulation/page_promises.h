#pragma once

#include "simulation/promises.h"

namespace kh::simulation {

/// Checks the promises about what replicas show, the fifth and the sixth: after each step that changes a replica's
/// page, and every second.
class PagePromises : public Immovable {
 public:
  PagePromises(World& world, const ModelApi& api, const Node& node, const Promises& truth,
               const std::list<Replica>& replicas);

  void follow(Replica& replica);
  /// After a long calm, each page has just the checks and jobs that exist.
  void checkConvergence() const;

 private:
  void check(const Replica& replica) const;
  void checkPass(const Replica& replica, const status::CheckStatus& row) const;
  void checkRefusal(const Replica& replica, const status::CheckStatus& row) const;

  World& world_;
  const ModelApi& api_;
  const Node& node_;
  const Promises& truth_;
  const std::list<Replica>& replicas_;
};

}  // namespace kh::simulation
