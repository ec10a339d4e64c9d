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
    /// Where it is not 0, a pod is ready once it listens there.
    std::uint16_t port = 0;
  };
  struct Pod {
    std::string address;
    /// Empty if it is ready.
    std::string trouble = "it has no pod: see the DaemonSet's events";
  };

  DaemonPods(Context& context, const Plan& plan);

  /// By node, for each that must have one.
  std::map<std::string, Pod> look();
  /// What is being waited for, or empty.
  [[nodiscard]] std::string describeUnready(const std::map<std::string, Pod>& pods) const;
  Nodes& nodes() { return *nodes_; }
  [[nodiscard]] const OwnPod& ownPod() const { return objects_.ownPod(); }

 private:
  /// Cleaning up needs them too.
  std::shared_ptr<Nodes> nodes_;
  kube::Key key_;
  TestObjects objects_;
};

}  // namespace kh::checks
