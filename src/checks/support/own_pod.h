#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/support/context.h"

namespace kh::checks {

/// The checker pod, as far as the pods that its check makes take after it. It is all empty on a laptop.
struct OwnPod {
  static OwnPod find(Context& context);

  /// The image that this check runs from. `otherwise` is any variable that would name another.
  [[nodiscard]] std::string requireImage(const std::string& otherwise = {}) const;
  /// For a container of that image. It meets the "restricted" Pod Security level.
  [[nodiscard]] JsonObject restrictedSecurity(const std::string& itsImage) const;

  kube::Meta meta;
  std::string node;
  /// The same in each run of a check.
  std::string checkName;
  std::string image;
  std::string whyNoImage = "this is not a checker pod";
  std::vector<JsonObject> pullSecrets;
  /// As on OpenShift, where a pod that names IDs outside its namespace's range is refused.
  bool platformAssignsIds = false;
  std::int64_t user = kImageUser;
  std::int64_t volumeGroup = kImageUser;

  static constexpr std::int64_t kImageUser = 999;
};

}  // namespace kh::checks
