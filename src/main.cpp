#include <cstdio>
#include <cstdlib>
#include <exception>
#include <span>

#include "base/log.h"
#include "cli/command_line.h"
#include "http/client/tls.h"

int main(int count, char** values) try {
  kh::hideSystemAuthorities();
  const auto arguments = std::span(values, static_cast<std::size_t>(count)).subspan(count > 0 ? 1 : 0);
  const int code = kh::cli::runCommandLine({arguments.begin(), arguments.end()}, KH_VERSION);
  if (!kh::log::flush()) std::_Exit(code);
  return code;
} catch (const std::exception& error) {
  kh::log::flush();
  std::fputs("kuberhealthy: internal error: ", stderr);
  std::fputs(error.what(), stderr);
  std::fputs("\n", stderr);
  return 1;
}
