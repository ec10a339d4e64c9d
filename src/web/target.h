#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace kh::web {

struct Target {
  /// Without a trailing slash, unless it is the root.
  std::string path;
  /// Decoded. Of a repeated parameter, the first.
  StringMap query;

  /// Empty where it is missing.
  [[nodiscard]] std::string parameter(std::string_view name) const;
};

Target parseTarget(std::string_view target);

}  // namespace kh::web
