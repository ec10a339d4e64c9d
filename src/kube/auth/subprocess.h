#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/async/loop.h"
#include "base/format/text.h"

namespace kh::kube {

struct Command {
  /// Looked up in PATH unless it has a slash. No shell reads it or the arguments.
  std::string program;
  std::vector<std::string> arguments;
  /// These variables are added to this process's environment.
  StringMap variables;
  /// The default is long enough for a person to log in.
  Duration timeout = 5min;
};

struct CommandResult {
  enum class End : std::uint8_t { Succeeded, NotFound, Failed };

  End end = End::Failed;
  /// Completes "the program ...", unless it succeeded.
  std::string failure;
  std::string output;
  std::string errorOutput;
};

/// Runs the command with no input, and answers on the loop. If we have a terminal, its error output is shown there
/// too, as it may say where to log in.
/// The time-out, or dropping the handle, kills the command along with its children.
Handle runCommand(Loop& loop, Command command, std::function<void(const CommandResult&)> done);

}  // namespace kh::kube
