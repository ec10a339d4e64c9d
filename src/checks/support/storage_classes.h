#pragma once

#include <string>

#include "checks/support/context.h"

namespace kh::checks {

/// The cluster's StorageClasses. A check that may not list them goes on without.
class StorageClasses {
 public:
  explicit StorageClasses(Context& context);

  /// An empty name is the default class.
  void refuseIfRetaining(const std::string& name) const;
  /// Why no volume will be made for a claim that the API server stored with that class, or empty.
  [[nodiscard]] std::string describeAbsence(const std::string& name) const;

 private:
  bool listed_ = false;
  StringMap reclaimPolicies_;
  std::string default_;
};

}  // namespace kh::checks
