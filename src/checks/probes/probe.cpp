#include "checks/probes/probe.h"

#include <algorithm>
#include <utility>

#include "base/async/blocking_steps.h"
#include "base/format/characters.h"
#include "checks/curl/kept_body.h"
#include "checks/probes/json_pick.h"
#include "checks/support/dropped_connection.h"

namespace kh::checks::probes {
namespace {

constexpr Duration kBetweenAttempts = 250ms;
constexpr std::size_t kLargestBodyMiB = 128;
constexpr std::size_t kLargestJsonMiB = 4;
constexpr std::size_t kLongestShownValue = 100;
// No other spelling of a JSON value is more than this many times as long.
constexpr std::size_t kMostSpellingFactor = 100;

std::string methodOf(const Step& step) {
  if (!step.method.empty()) return step.method;
  return step.body ? "POST" : "GET";
}

std::string guessContentType(const std::string& written, const Values& values) {
  const std::string body(trim(trim(written).starts_with("${") ? values.inText(written) : written));
  if (body.starts_with('{') || body.starts_with('[')) return "application/json";
  if (body.starts_with('<')) return "application/xml";
  return body.find('=') != std::string::npos ? "application/x-www-form-urlencoded" : "text/plain";
}

curl::Request requestOf(const Step& step, const Values& values) {
  curl::Request request{.url = parseStepUrl(step.scheme, values.inUrl(step.url)),
                        .timeout = step.timeout,
                        .closesAtOnce = step.closesAtOnce};
  if (step.scheme != Scheme::Http || step.expect.unreachable) {
    request.depth =
        step.scheme == Scheme::Tls && !step.expect.unreachable ? curl::Depth::Handshake : curl::Depth::Connect;
    return request;
  }
  request.method = methodOf(step);
  for (const auto& [name, value] : step.headers) request.headers[name] = values.inHeader(value);
  if (step.body) {
    const std::string& type =
        request.headers.emplace("content-type", guessContentType(step.body->text, values)).first->second;
    request.body = values.inBody(*step.body, type);
  } else if (request.method == "POST" || request.method == "PUT" || request.method == "PATCH") {
    // Some servers insist on a length.
    request.body = "";
  }
  request.verifies = !step.insecure;
  request.follows = [&step](int status) { return std::ranges::count(step.expect.statuses, status) == 0; };
  request.wantedText = values.inText(step.expect.contains);
  request.keepsBody = !step.expect.json.empty() || !step.save.empty();
  request.largestBodyMiB = request.keepsBody ? kLargestJsonMiB : kLargestBodyMiB;
  return request;
}

std::set<std::string> pointersOf(const Step& step) {
  std::set<std::string> pointers;
  for (const auto& [name, pointer] : step.save) pointers.insert(pointer);
  for (const auto& [pointer, value] : step.expect.json) pointers.insert(pointer);
  return pointers;
}

std::string mismatch(const std::string& expected, const std::string& came) {
  return "expected " + expected + ", got " + came;
}

std::string judgeStatus(const std::vector<int>& statuses, int status) {
  if (statuses.empty() ? status / 100 == 2 : std::ranges::count(statuses, status) > 0) return {};
  std::vector<std::string> texts(statuses.size());
  std::ranges::transform(statuses, texts.begin(), [](int each) { return std::to_string(each); });
  return mismatch("status " + (texts.empty() ? "2xx" : join(texts, " or ")), std::to_string(status));
}

std::string judgeCertificate(const Step& step, const std::optional<curl::Certificate>& certificate) {
  const std::int64_t wanted = step.expect.certificateDays;
  if (!certificate)
    return step.scheme == Scheme::Tls || step.expect.needsCertificate ? mismatch("a certificate", "none") : "";
  if (!step.insecure && !certificate->problem.empty() && certificate->daysLeft() >= 0)
    return mismatch("a certificate that verifies", certificate->problem);
  if (certificate->daysLeft() >= wanted || (step.insecure && wanted == 0)) return {};
  return mismatch("a certificate with " + std::to_string(wanted) + " days left or more",
                  "one that " + certificate->describeExpiry());
}

}  // namespace

Probe::Probe(const File& file, const Target& target, const Variables& variables, curl::Transfers& transfers)
    : file_(file), target_(target), variables_(variables), transfers_(transfers), values_(variables) {
  transfers_.schedule([this] { beginAttempt(); });
}

void Probe::beginAttempt() {
  ++attempts_;
  step_ = 0;
  tally_ = {};
  cookies_ = curl::makeCookieJar();
  beginStep();
}

void Probe::beginStep() {
  curl::Request request;
  try {
    request = requestOf(step(), values_);
  } catch (const Failure& failure) {
    endStep(failure.what());
    return;
  }
  if (step().scheme == Scheme::Dns) {
    expectAddress(request.url.host());
  } else if (step().expect.unreachable) {
    expectNoConnection(request);
  } else {
    transfers_.fetch(request, cookies_,
                     [this, request](curl::Answer answer) { takeAnswer(request, std::move(answer)); });
  }
}

void Probe::takeAnswer(const curl::Request& request, curl::Answer answer) {
  tally_.add(answer.tally);
  if (!answer.failure.empty() || answer.body.empty()) {
    endStep(judge(answer, std::nullopt));
    return;
  }
  struct Reading {
    curl::Answer answer;
    std::optional<StringMap> picked;
  };
  // Reading a body on this thread would hold up the other transfers, and count as their time.
  const auto reading = std::make_shared<Reading>(Reading{.answer = std::move(answer)});
  const auto read = [reading, request, pointers = pointersOf(step())] {
    if (reading->answer.gzipped) curl::inflateKeptBody(request, reading->answer);
    reading->picked = pickFromJson(std::exchange(reading->answer.body, {}), pointers);
  };
  // The place stays with this thread, which counts the places.
  const auto done = [this, reading, place = std::move(reading->answer.place)] {
    endStep(judge(reading->answer, reading->picked));
  };
  transfers_.compute(read, done);
}

void Probe::expectAddress(const std::string& name) {
  transfers_.lookUp(name, step().timeout, [this](const Lookup& lookup) {
    tally_.add({.total = lookup.took, .lookup = lookup.took});
    const std::string& written = step().expect.contains;
    std::string problem = lookup.addresses.empty() ? mismatch("an address", "none: " + lookup.failure) : "";
    try {
      if (problem.empty() && !written.empty() && std::ranges::count(lookup.addresses, values_.inText(written)) == 0) {
        const std::string came = join(lookup.addresses, ", ");
        problem = mismatch("the address " + written, values_.mayShow(came, file_.names) ? came : "others");
      }
    } catch (const Failure& failure) {
      problem = failure.what();
    }
    endStep(problem.empty() ? judgeTime(lookup.took) : problem);
  });
}

void Probe::expectNoConnection(const curl::Request& request) {
  // libcurl does not tell a name that is not there from a resolver that is not.
  transfers_.lookUp(request.url.host(), request.timeout, [this, request](const Lookup& lookup) {
    tally_.add({.total = lookup.took, .lookup = lookup.took});
    const std::string unproven = "cannot tell whether it is unreachable: ";
    if (lookup.addresses.empty()) {
      endStep(lookup.absent ? "" : unproven + "the resolver failed: " + lookup.failure);
      return;
    }
    transfers_.fetch(request, nullptr, [this, unproven](const curl::Answer& answer) {
      tally_.add(answer.tally);
      // A hole that shows only once is still a hole.
      if (answer.failure.empty()) {
        endStep(mismatch("it to be unreachable", "a connection"), false);
      } else {
        endStep(answer.unreachable ? "" : unproven + answer.failure);
      }
    });
  });
}

std::string Probe::judge(const curl::Answer& answer, const std::optional<StringMap>& picked) try {
  const Expectation& expect = step().expect;
  const bool isHttp = step().scheme == Scheme::Http;
  if (answer.failure == kDroppedAtOnce)
    return "expected a connection, but " + answer.failure + "; if the server itself does that, set closesAtOnce";
  if (!answer.failure.empty())
    return (isHttp ? "expected an answer, but " : "expected a connection, but ") +
           std::string(answer.failure.starts_with("no ") ? "got " : "") + answer.failure;
  std::string problem = isHttp ? judgeStatus(expect.statuses, answer.tally.status) : "";
  if (problem.empty() && isHttp && !answer.foundText) {
    problem = mismatch("a body that contains " + quote(expect.contains),
                       std::to_string(answer.bodyBytes) + " bytes without it");
    if (hasSeparateAccents(expect.contains)) problem += "; its accents are separate characters (NFD), so retype them";
  }
  if (problem.empty() && isHttp && (!expect.json.empty() || !step().save.empty()))
    problem = picked ? judgeJson(*picked) : mismatch("JSON", std::to_string(answer.bodyBytes) + " bytes that are not");
  if (problem.empty()) problem = judgeCertificate(step(), answer.tally.certificate);
  return problem.empty() ? judgeTime(answer.tally.total) : problem;
} catch (const Failure& failure) {
  return failure.what();
}

std::string Probe::judgeJson(const StringMap& picked) {
  // Saved first, so that they are kept out of the errors below. Expectations see the values from before.
  const Values before = values_;
  for (const auto& [name, pointer] : step().save) {
    const std::string value = valueAt(picked, pointer);
    if (value.empty() || value == "null") return mismatch("a value to save at " + pointer, "none");
    values_.save(name, value);
  }
  for (const auto& [pointer, written] : step().expect.json) {
    const std::string expected = before.inJson(written);
    const std::string came = valueAt(picked, pointer);
    if (came.empty()) return mismatch(join({written, "at", pointer}, " "), "nothing there");
    // A tree of a far longer value would only take memory.
    if (came.size() > kLongestShownValue + expected.size() * kMostSpellingFactor)
      return mismatch(join({written, "at", pointer}, " "), "a value of " + std::to_string(came.size()) + " bytes");
    const JsonDocument wanted(expected);
    const JsonDocument document(came);
    const JsonView value = document.root();
    // A `${NAME}` is text in YAML, even where it stands for a number.
    if (value == wanted.root() || (!namesIn(written).empty() && came == wanted.root().text())) continue;
    const std::string& plain = value.isText() ? value.text() : came;
    const bool hidden = !values_.mayShow(plain, file_.names) || !before.mayShow(plain, {});
    const bool isLong = came.size() > kLongestShownValue;
    return mismatch(join({written, "at", pointer}, " "),
                    hidden ? "another value" : std::string(cutUtf8(came, kLongestShownValue)) + (isLong ? "..." : ""));
  }
  return {};
}

std::string Probe::judgeTime(Duration took) const {
  const std::optional<Duration> within = step().expect.within;
  if (!within || took <= *within) return {};
  return mismatch("an answer within " + formatDuration(*within),
                  "it in " + formatDuration(std::chrono::ceil<std::chrono::milliseconds>(took)));
}

void Probe::endStep(const std::string& problem, bool mayRetry) {
  if (problem.empty() && step_ + 1 < target_.steps.size()) {
    ++step_;
    beginStep();
    return;
  }
  cookies_.reset();
  values_ = Values(variables_);
  problem_ = problem.empty() ? "" : describeStep() + ": " + problem;
  ended_ = problem.empty() || !mayRetry || attempts_ == target_.attempts;
  if (!ended_) transfers_.schedule([this] { beginAttempt(); }, kBetweenAttempts);
}

/// With its URL as it was written, but for any account and query.
std::string Probe::describeStep() const {
  std::string url = step().url.substr(0, step().url.find_first_of("?#"));
  if (const std::size_t host = url.find("//"); host != std::string::npos) {
    const std::size_t at = url.rfind('@', url.find('/', host + 2));
    if (at != std::string::npos && at > host) url.erase(host + 2, at - host - 1);
  }
  return (target_.steps.size() > 1 ? "step " + std::to_string(step_ + 1) + ", " : "") +
         (step().scheme == Scheme::Http && !step().expect.unreachable ? methodOf(step()) + " " : "") + url;
}

std::string Probe::error() const {
  if (ended_ && problem_.empty()) return {};
  const std::string name = target_.name + ": ";
  if (attempts_ == 0) return name + "it was not tried, as the run's time was up; give the check a longer timeout";
  if (problem_.empty()) return name + describeStep() + ": expected an answer, got none before the run's deadline";
  return name + problem_ + (attempts_ > 1 ? " (" + std::to_string(attempts_) + " attempts)" : "");
}

run::Readings::Numbers Probe::numbers() const {
  if (tally_.total == 0s) return {};
  run::Readings::Numbers numbers = tally_.numbers();
  if (target_.attempts > 1) numbers["attempts"] = static_cast<double>(attempts_);
  return numbers;
}

}  // namespace kh::checks::probes
