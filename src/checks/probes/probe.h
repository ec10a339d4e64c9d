#pragma once

#include "checks/curl/transfers.h"
#include "checks/probes/values.h"

namespace kh::checks::probes {

/// Takes one target through its steps, and through its attempts.
class Probe : public Immovable {
 public:
  Probe(const File& file, const Target& target, const Variables& variables, curl::Transfers& transfers);

  /// These two once the transfers have run. Empty if it passed.
  [[nodiscard]] std::string error() const;
  [[nodiscard]] run::Readings::Numbers numbers() const;

 private:
  [[nodiscard]] const Step& step() const { return target_.steps[step_]; }
  void beginAttempt();
  void beginStep();
  void expectAddress(const std::string& name);
  void expectNoConnection(const curl::Request& request);
  void takeAnswer(const curl::Request& request, curl::Answer answer);
  /// What was expected and what came, or empty.
  std::string judge(const curl::Answer& answer, const std::optional<StringMap>& picked);
  std::string judgeJson(const StringMap& picked);
  [[nodiscard]] std::string judgeTime(Duration took) const;
  void endStep(const std::string& problem, bool mayRetry = true);
  [[nodiscard]] std::string describeStep() const;

  const File& file_;
  const Target& target_;
  const Variables& variables_;
  curl::Transfers& transfers_;
  std::int64_t attempts_ = 0;
  std::size_t step_ = 0;
  bool ended_ = false;
  /// The latest failed attempt's.
  std::string problem_;
  /// These three are the latest attempt's.
  Values values_;
  curl::CookieJar cookies_;
  curl::Tally tally_;
};

}  // namespace kh::checks::probes
