#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "run/kind_caches.h"

namespace kh::khcheck {

/// A check that another check names in `depends-on`, with what is stored for it.
struct Dependency {
  std::shared_ptr<const run::Check> check;
  /// Null unless the check has a result of its own.
  const run::State* state = nullptr;
  /// Null if the check has never failed.
  const run::Incident* lastIncident = nullptr;
};

/// Which checks depend on which. The graph follows the caches, and looks for cycles and long chains only after an edge
/// has changed, in time linear in its size.
class DependencyGraph : public Immovable {
 public:
  /// A check is blocked through at most this many others, one after another.
  static constexpr std::size_t kLongestChain = 20;

  /// The caches must still be empty.
  explicit DependencyGraph(const std::vector<run::KindCaches>& kinds);

  /// The dependencies that can block the check. The pointers last until the caches change.
  [[nodiscard]] std::vector<Dependency> dependenciesOf(const run::Check& check) const;
  /// One warning for each dependency that cannot block the check.
  [[nodiscard]] std::vector<std::string> warningsFor(const run::Check& check) const;
  /// The checks that name this key in `depends-on`.
  [[nodiscard]] std::vector<kube::Key> dependantsOf(const kube::Key& key) const;

 private:
  /// A name that has dependencies or is one. Checks of several kinds may share it.
  struct Node {
    kube::Key key;
    /// The check that `depends-on` means by this name, and where its results are. Both are null if there is none.
    std::shared_ptr<const run::Check> check;
    const run::StateStore* store = nullptr;
    /// The dependencies of each check of this name.
    std::map<run::Kind, std::vector<Node*>> edges;

    /// analyse() fills in these four. Nodes have the same `component` if they are on a cycle together.
    std::vector<const Node*> dependants;
    std::size_t index = 0;
    std::size_t component = 0;
    /// The number of checks in the longest chain of dependencies that begins with this one.
    std::size_t chainLength = 0;

    /// Incidents are stored as JSON, so the last one is kept here with the state from which it was parsed.
    std::shared_ptr<const run::State> parsedState;
    std::optional<run::Incident> lastIncident;

    [[nodiscard]] const std::vector<Node*>& edgesOf(const run::Check* dependant) const;
    [[nodiscard]] Dependency asDependency();
    [[nodiscard]] std::string whyCannotBlock(const Node& dependant, run::Kind kind) const;
  };

  void noteChange(const kube::Key& key);
  Node& nodeFor(const kube::Key& key);
  void findCheckOf(Node& node) const;
  /// Brings the analysis up to date. It returns null for a name that is not in the graph.
  [[nodiscard]] const Node* analysed(const kube::Key& key) const;
  void analyse() const;
  void linkDependants() const;

  const std::vector<run::KindCaches>& kinds_;
  /// These two are mutable because the analysis waits for the next question, so that many edits share one.
  mutable std::map<kube::Key, Node> nodes_;
  mutable bool edgesChanged_ = false;
  std::vector<Handle> subscriptions_;
};

}  // namespace kh::khcheck
