#pragma once

#include <cstdint>
#include <string_view>

namespace kh {

/// Whether a reader cannot see the character, or takes it for a plain space, as with a no-break space.
bool isInvisible(std::uint32_t code);
/// Whether the text has an invisible character beyond ASCII, of the kind that pasting leaves behind.
bool hasInvisible(std::string_view text);

}  // namespace kh
