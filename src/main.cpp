#include <cstdio>
#include <exception>
#include <span>

#include "config/flags.h"
#include "operator/process.h"

int main(int count, char** values) try {
  const auto arguments = std::span(values, static_cast<std::size_t>(count)).subspan(count > 0 ? 1 : 0);
  auto parsed = kh::config::parseFlags({arguments.begin(), arguments.end()}, KH_VERSION);
  if (const auto* exit = std::get_if<kh::config::Exit>(&parsed)) {
    std::fputs(exit->text.c_str(), exit->code == 0 ? stdout : stderr);
    return exit->code;
  }
  return kh::control::runOperator(std::get<kh::config::Flags>(std::move(parsed)), KH_VERSION);
} catch (const std::exception& error) {
  std::fputs("kuberhealthy: internal error: ", stderr);
  std::fputs(error.what(), stderr);
  std::fputs("\n", stderr);
  return 1;
}
