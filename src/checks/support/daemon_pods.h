#pragma once

#include <map>
#include <memory>

#include "checks/support/nodes.h"
#include "checks/support/test_objects.h"

namespace kh::checks {

/// A pod on every node, by a DaemonSet that is removed when the check ends.
class DaemonPods {
 public:
  struct Plan {
    /// The check's name.
    std::string purpose;
    /// The variable that may name another image. Ours is given these arguments.
    std::string imageVariable;
    std::vector<std::string> args;
    StringMap env;
    /// If the port is not 0, a pod is ready once it listens there.
    std::uint16_t port = 0;
  };
  struct Pod {
    std::string address;
    /// Why the pod is not ready. Empty if it is.
    std::string trouble = "it has no pod: see the DaemonSet's events";
  };

  DaemonPods(Context& context, const Plan& plan);

  /// Returns the pod of each node that must have one.
  std::map<std::string, Pod> look();
  /// Describes the pods that are not ready. Empty if all are.
  [[nodiscard]] std::string describeUnready(const std::map<std::string, Pod>& pods) const;
  Nodes& nodes() { return *nodes_; }
  [[nodiscard]] const OwnPod& ownPod() const { return objects_.ownPod(); }

 private:
  /// The nodes are shared, as the clean-up needs them too.
  std::shared_ptr<Nodes> nodes_;
  kube::Key key_;
  TestObjects objects_;
};

}  // namespace kh::checks
