#pragma once

#include <string>
#include <string_view>

namespace kh {

/// Whether the text has a character that a reader cannot see, or takes for a plain space, such as a no-break space.
bool hasInvisible(std::string_view text);
/// Writes each such character as `\u00a0`. Broken UTF-8 is replaced.
std::string escapeInvisible(std::string_view text);

}  // namespace kh
