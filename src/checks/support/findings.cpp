#include "checks/support/findings.h"

#include "base/async/blocking_steps.h"
#include "base/files.h"

namespace kh::checks {
namespace {

// The operator stores 100 errors, one of which may have to say how many more there were.
constexpr std::size_t kMostErrors = 99;
constexpr std::size_t kLongestError = 2048;

}  // namespace

void Findings::say(const std::string& progress) {
  printLine(stderr, printable(progress));
}

void Findings::fail(const std::string& error) {
  if (errors_.size() < kMostErrors) {
    errors_.emplace_back(cutUtf8(error, kLongestError));
  } else {
    ++errorsLeftOut_;
  }
}

void Findings::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Failure& failure) {
    fail(failure.what());
  }
}

run::Report Findings::report() const {
  run::Report report{.errors = errors_, .measurements = run::keepWithinLimits(readings_)};
  if (errorsLeftOut_ > 0) report.errors.push_back("and " + std::to_string(errorsLeftOut_) + " more errors");
  return report;
}

}  // namespace kh::checks
