#pragma once

#include <string>
#include <variant>
#include <vector>

#include "config/load.h"

namespace kh::cli {

/// --help, --version or a bad flag: print the text, to standard error unless the code is 0, and leave.
struct Exit {
  int code = 0;
  std::string text;
};

/// `arguments` does not include the program's name.
std::variant<config::Flags, Exit> parseFlags(const std::vector<std::string>& arguments, const std::string& version);

}  // namespace kh::cli
