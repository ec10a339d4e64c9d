#pragma once

#include <string>
#include <vector>

#include "checks/support/context.h"

namespace kh::checks {

/// The objects that a check makes. They carry a label that is the same in each run of that check, and nothing without
/// that label is ever deleted.
class TestObjects {
 public:
  static constexpr Duration kPollPeriod = 1s;

  /// Removes what a killed run left, and has this run's objects removed when the check ends.
  /// `purpose` tells this check's objects from those of others that are run from a laptop.
  TestObjects(Context& context, std::string ns, const std::string& purpose, std::vector<kube::Resource> resources);

  /// The image that this check runs from. `otherwise` is the variable that would name another.
  [[nodiscard]] std::string ownImage(const std::string& otherwise) const;
  [[nodiscard]] bool isOwnImage(const std::string& image) const { return image == image_; }
  /// The checker pod's, where the objects share its namespace.
  [[nodiscard]] const std::vector<JsonObject>& pullSecrets() const { return pullSecrets_; }
  /// They select this run's pods.
  [[nodiscard]] const StringMap& labels() const { return labels_; }

  JsonDocument create(const kube::Resource& resource, const std::string& name, const JsonObject& spec);
  /// A pod template with our labels.
  [[nodiscard]] JsonObject podTemplate(const JsonObject& podSpec) const;
  void forEachPod(const std::function<void(JsonView)>& visit) const;
  /// Meets the "restricted" Pod Security level.
  static JsonObject restrictedSecurity();

 private:
  /// A run that is being replaced must not clean up after its successor.
  enum class Scope : std::uint8_t { ThisRun, EveryRun };

  void findOwnPod();
  [[nodiscard]] kube::Selection select(const kube::Resource& resource, Scope scope = Scope::ThisRun) const;
  /// Returns once the objects, and this run's pods, are gone.
  void remove(Scope scope) const;
  void deleteEach(const kube::Resource& resource, Scope scope) const;
  [[nodiscard]] std::string describeRemains(Scope scope) const;

  Context& context_;
  std::string ns_;
  std::vector<kube::Resource> resources_;
  std::string checkName_;
  std::string image_;
  std::string whyNoImage_ = "this is not a checker pod";
  std::vector<JsonObject> pullSecrets_;
  std::vector<JsonObject> owners_;
  StringMap labels_;
};

/// `a, b, c and 7 more`
std::string listSome(const std::vector<std::string>& items);

}  // namespace kh::checks
