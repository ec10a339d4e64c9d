#include "operator/command_line.h"

#include <cstdio>

#include "config/flags.h"
#include "operator/commands/dispatch.h"
#include "operator/process.h"

namespace kh::control {

int runCommandLine(const std::vector<std::string>& arguments, const std::string& version) {
  if (!arguments.empty() && !arguments.front().starts_with('-')) return commands::dispatch(arguments);
  auto parsed = config::parseFlags(arguments, version);
  if (const auto* exit = std::get_if<config::Exit>(&parsed)) {
    std::fputs(exit->text.c_str(), exit->code == 0 ? stdout : stderr);
    return exit->code;
  }
  return runOperator(std::get<config::Flags>(std::move(parsed)), version);
}

}  // namespace kh::control
