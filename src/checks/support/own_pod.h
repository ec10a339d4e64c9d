#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/support/context.h"

namespace kh::checks {

/// What the pods that a check creates inherit from the checker pod. Outside a cluster, all of it is empty.
struct OwnPod {
  static OwnPod find(Context& context);

  /// The image that this check runs from. `otherwise` is any variable that would name another.
  [[nodiscard]] std::string requireImage(const std::string& otherwise = {}) const;
  /// The securityContext for a container of that image. It meets the "restricted" Pod Security level.
  [[nodiscard]] JsonObject restrictedSecurity(const std::string& itsImage) const;

  kube::Meta meta;
  std::string node;
  /// The check's name, which is the same in each run.
  std::string checkName;
  std::string image;
  std::string whyNoImage = "this is not a checker pod";
  std::vector<JsonObject> pullSecrets;
  /// True on a platform such as OpenShift, which refuses a pod that names IDs outside its namespace's range.
  bool platformAssignsIds = false;
  std::int64_t user = kImageUser;
  std::int64_t volumeGroup = kImageUser;

  static constexpr std::int64_t kImageUser = 999;
};

}  // namespace kh::checks
