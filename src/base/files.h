#pragma once

#include <cstddef>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/expected.h"

namespace kh {

/// The error names the path and the cause. A file over the limit is an error.
Expected<std::string> readFile(const std::string& path, std::size_t limitBytes);

/// Prints a line for a person, and flushes the stream.
void printLine(std::FILE* stream, std::string_view line);

/// Looks up a variable. An empty variable counts as unset.
using Environment = std::function<std::optional<std::string>(std::string_view name)>;
Environment processEnvironment();
std::string hostName();

}  // namespace kh
