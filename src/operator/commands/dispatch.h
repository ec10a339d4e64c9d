#pragma once

#include <string>
#include <vector>

namespace kh::commands {

/// Reads a command and its arguments, and carries it out. Returns the process's exit code.
int dispatch(std::vector<std::string> arguments);

}  // namespace kh::commands
