#pragma once

#include "base/format/yaml_source.h"

namespace kh::yaml {

/// Mends and notes the blemishes that depend on where a character stands. The lines must end in `\n`.
void tidyLayout(Source& source);

}  // namespace kh::yaml
