#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "base/format/text.h"
#include "simulation/scenario.h"
#include "simulation/world.h"

namespace {

/// Written before each seed, as a signal handler may do no formatting.
std::array<char, 64> crashNotice{};

extern "C" void nameSeed(int signal) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, crashNotice.data(), std::strlen(crashNotice.data()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int main(int count, char** values) try {
  std::vector<std::string> arguments(values + 1, values + count);
  const kh::simulation::Options options{.verbose = std::erase(arguments, "--verbose") > 0,
                                        .withoutPrecondition = std::erase(arguments, "--without-precondition") > 0};
  const auto first = arguments.empty() ? std::nullopt : kh::parseInteger(arguments.front());
  const auto last = arguments.empty() ? std::nullopt : kh::parseInteger(arguments.back());
  if (!first || !last || arguments.size() > 2) {
    std::puts("usage: simulate FIRST_SEED [LAST_SEED] [--verbose] [--without-precondition]");
    return 2;
  }
  for (const int signal : {SIGSEGV, SIGABRT}) std::signal(signal, nameSeed);
  std::size_t runs = 0;
  long broken = 0;
  for (long seed = *first; seed <= *last; ++seed) {
    std::snprintf(crashNotice.data(), crashNotice.size(), "seed %ld crashed\n", seed);
    try {
      runs += kh::simulation::play(seed, options);
    } catch (const std::exception& failure) {
      std::printf("seed %ld %s (replay: simulate %ld --verbose)\n", seed, failure.what(), seed);
      ++broken;
    }
  }
  std::printf("%ld seeds, %zu runs, %ld broke a promise\n", *last - *first + 1, runs, broken);
  return broken == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
