#pragma once

#include <string>
#include <vector>

namespace kh::cli {

/// Does what the arguments, without the program's name, ask for. Returns the exit code.
int runCommandLine(const std::vector<std::string>& arguments, const std::string& version);

}  // namespace kh::cli
