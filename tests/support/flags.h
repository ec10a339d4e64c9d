#pragma once

#include "cli/flags.h"
#include "config/load.h"

namespace kh::testing {

using namespace kh::config;

inline Flags flagsOf(const std::string& line) {
  return std::get<Flags>(cli::parseFlags(splitList(line, ' '), "1.2"));
}

}  // namespace kh::testing
