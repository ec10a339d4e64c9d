#pragma once

#include "checks/probes/scheme.h"

namespace kh::checks::probes {

/// Takes one target through its steps, and through its attempts.
class Probe : public Immovable {
 public:
  Probe(const File& file, const Target& target, const Variables& variables, curl::Transfers& transfers);

  /// Call error() and numbers() once the transfers have run. The error is empty if the target passed.
  [[nodiscard]] std::string error() const;
  [[nodiscard]] run::Readings::Numbers numbers() const;

 private:
  [[nodiscard]] const Step& step() const { return target_.steps[step_]; }
  void beginAttempt();
  void beginStep();
  void endStep(const Outcome& outcome);
  [[nodiscard]] std::string describeStep() const;

  const File& file_;
  const Target& target_;
  const Variables& variables_;
  curl::Transfers& transfers_;
  std::int64_t attempts_ = 0;
  std::size_t step_ = 0;
  bool ended_ = false;
  /// The problem of the latest attempt that failed.
  std::string problem_;
  /// The values, cookies and tally belong to the latest attempt.
  Values values_;
  curl::CookieJar cookies_;
  curl::Tally tally_;
};

}  // namespace kh::checks::probes
