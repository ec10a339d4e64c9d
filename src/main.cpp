#include <cstdio>
#include <exception>
#include <span>

#include "operator/command_line.h"

int main(int count, char** values) try {
  const auto arguments = std::span(values, static_cast<std::size_t>(count)).subspan(count > 0 ? 1 : 0);
  return kh::control::runCommandLine({arguments.begin(), arguments.end()}, KH_VERSION);
} catch (const std::exception& error) {
  std::fputs("kuberhealthy: internal error: ", stderr);
  std::fputs(error.what(), stderr);
  std::fputs("\n", stderr);
  return 1;
}
