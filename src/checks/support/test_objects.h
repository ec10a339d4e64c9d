#pragma once

#include <string>
#include <vector>

#include "checks/support/own_pod.h"

namespace kh::checks {

/// The objects that a check makes. They carry a label that is the same in each run of that check, and nothing without
/// that label is ever deleted.
class TestObjects {
 public:
  static constexpr Duration kPollPeriod = 1s;
  /// Whether a pod that stays on that node is the cluster's fault.
  using NodeFilter = std::function<bool(const std::string& node)>;

  /// Removes what a killed run left, and has this run's objects removed when the check ends.
  /// `purpose` tells this check's objects from those of others that are run from a laptop.
  TestObjects(Context& context, std::string ns, const std::string& purpose, std::vector<kube::Resource> resources,
              NodeFilter awaitsPodsOn = {});

  [[nodiscard]] const OwnPod& ownPod() const { return ownPod_; }
  /// The checker pod's imagePullSecrets, if the objects are in its namespace.
  [[nodiscard]] std::vector<JsonObject> pullSecrets() const;
  /// The labels that select this run's pods.
  [[nodiscard]] const StringMap& labels() const { return labels_; }

  /// The garbage collector removes the object with that Job or, if none is given, with the checker pod.
  JsonDocument create(const kube::Resource& resource, const std::string& name, const JsonObject& spec,
                      JsonView owningJob = {});
  /// A pod template with our labels.
  [[nodiscard]] JsonObject podTemplate(const JsonObject& podSpec) const;
  void forEachPod(const std::function<void(JsonView)>& visit) const;
  /// Deletes the object, and does not wait for it to go.
  void discard(const kube::Resource& resource, const kube::Meta& object) const;
  /// Deletes this run's objects, and returns once they are gone.
  void removeNow() const { remove(Scope::ThisRun); }

 private:
  /// A run that is being replaced must not clean up after its successor.
  enum class Scope : std::uint8_t { ThisRun, EveryRun };

  [[nodiscard]] bool sharesNamespace() const { return ownPod_.meta.key.ns == ns_; }
  [[nodiscard]] kube::Selection select(const kube::Resource& resource, Scope scope = Scope::ThisRun) const;
  /// Returns once the objects, and this run's pods, are gone.
  void remove(Scope scope) const;
  [[nodiscard]] std::string describeRemains(Scope scope) const;

  Context& context_;
  std::string ns_;
  std::vector<kube::Resource> resources_;
  NodeFilter awaitsPodsOn_;
  OwnPod ownPod_;
  StringMap labels_;
};

inline constexpr const char* kCheckLabel = "kuberhealthy.io/made-by-check";

/// Whether a creation was refused because that very object exists. A quota or a webhook may also answer 409.
bool alreadyExists(const kube::BlockingClient::Answer& answer, const kube::Resource& resource, const std::string& name);
/// Why the API server refused. The text is never empty, even if a proxy answered with no message.
std::string describeRefusal(const kube::BlockingClient::Answer& answer);
/// A container's `env`.
std::vector<JsonObject> renderVariables(const StringMap& variables);
/// A container's `resources`, from v2's variables.
JsonObject readResources(const Variables& variables);
/// Lists the first few items, as in `a, b, c and 7 more`.
std::string listSome(const std::vector<std::string>& items);

}  // namespace kh::checks
