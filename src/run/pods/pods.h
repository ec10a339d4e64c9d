#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/async/expiring_map.h"
#include "kube/cache/cache.h"
#include "run/model/state.h"
#include "run/pods/pod_status.h"

namespace kh::run {

/// The checker pods, with the indexes that keep every look-up from being a scan. Pointers last until the next change.
class Pods : public Immovable {
 public:
  /// An empty namespace is all of them.
  Pods(kube::Api& api, const std::string& ns, const PodLabels& podLabels = kV2PodLabels,
       kube::Need need = kube::Need::Expected);

  [[nodiscard]] const PodLabels& podLabels() const { return podLabels_; }
  kube::Cache<Pod>& cache() { return cache_; }
  [[nodiscard]] const kube::Cache<Pod>& cache() const { return cache_; }
  [[nodiscard]] std::vector<const Pod*> of(const kube::Key& check) const {
    return lookUp(byCheck_, {check.ns, check.name});
  }
  [[nodiscard]] const Pod* ofRun(const kube::Key& check, const std::string& uuid) const;
  /// The pod of the state's run, unless we have stored that run's result. `state` may be null.
  [[nodiscard]] const Pod* ofOpenRun(const State* state) const;
  [[nodiscard]] std::vector<const Pod*> withUuid(const std::string& uuid) const { return lookUp(byUuid_, uuid); }
  /// The pods that have this address as their own, and whose containers have not ended.
  [[nodiscard]] std::vector<const Pod*> at(const std::string& address) const;
  /// Calls `visit` with the pods of each check that has any.
  void forEachCheck(const std::function<void(std::vector<const Pod*>)>& visit) const;
  /// Whether some pod is on a node, and may be running, though its status shows no address yet.
  [[nodiscard]] bool anyAwaitsAddress() const { return byAddress_.contains(""); }
  /// Whether we saw this run's pod go, in the last few minutes.
  [[nodiscard]] bool vanished(const std::string& uuid) const { return vanished_.contains(hashOf(uuid)); }
  /// Whether we saw this run's pod deleted before its containers had ended.
  [[nodiscard]] bool interrupted(const std::string& uuid) const { return interrupted_.contains(uuid); }

  /// Brings the unfinished pods up to date by a list, for when the watch may be lagging. Callers share lists.
  Handle rereadUnfinished(kube::OnReply done);

 private:
  template <auto keyOf>
  using Index = std::multiset<const Pod*, OrderedBy<const Pod*, keyOf>>;

  static std::pair<std::string_view, std::string_view> checkOf(const Pod* pod) {
    return {pod->meta.key.ns, pod->checkName};
  }
  static std::string_view uuidOf(const Pod* pod) { return pod->uuid; }
  static std::size_t hashOf(const std::string& uuid) { return std::hash<std::string>()(uuid); }

  template <typename Set>
  static std::vector<const Pod*> lookUp(const Set& index, const typename Set::key_compare::Key& key) {
    const auto [first, end] = index.equal_range(key);
    return {first, end};
  }

  void reindex(const Pod* before, const Pod* now);
  void listUnfinished();

  kube::Api& api_;
  PodLabels podLabels_;
  kube::Selection selection_;
  kube::Cache<Pod> cache_;
  Index<checkOf> byCheck_;
  Index<uuidOf> byUuid_;
  std::multimap<std::string, const Pod*> byAddress_;
  /// Holds hashes of uuids to save memory, as every run of the last minutes is in it.
  ExpiringMap<std::size_t> vanished_;
  ExpiringMap<std::string> interrupted_;
  Handle changes_;
  /// The callers who wait for the next list. A list that is already under way may be older than their question.
  Signal<const kube::Reply&> nextList_;
  bool nextListWanted_ = false;
  Handle listing_;
};

}  // namespace kh::run
