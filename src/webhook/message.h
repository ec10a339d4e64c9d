#pragma once

#include <string>
#include <vector>

#include "status/check_state.h"

namespace kh::webhook {

/// One item of a message.
struct Change {
  std::string id;
  std::string kind;
  kube::Key key;
  /// Failing, Stale or Passing.
  status::CheckState state = status::CheckState::Failing;
  std::vector<std::string> errors;
  WallTime since;
  StringMap labels;
};

/// The kind of a change of Kuberhealthy itself.
inline constexpr std::string_view kOwnKind = "kuberhealthy";

/// The first few, each cut short.
std::vector<std::string> startOf(const std::vector<std::string_view>& errors);
/// The body of a request.
std::string writeMessage(const std::vector<const Change*>& changes, bool forSlack);

}  // namespace kh::webhook
