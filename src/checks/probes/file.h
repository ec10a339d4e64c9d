#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/format/text.h"
#include "base/format/time.h"

/// A file of probes, as docs/probes.md describes it. Texts are as they were written, with each `${NAME}` in place.
namespace kh::checks::probes {

inline constexpr std::size_t kLargestFile = std::size_t{4} << 20U;

enum class Scheme : std::uint8_t { Http, Tcp, Tls, Dns };

struct Expectation {
  /// None is any from 200 to 299.
  std::vector<int> statuses;
  std::string contains;
  /// By JSON pointer, as JSON.
  StringMap json;
  std::optional<Duration> within;
  std::int64_t certificateDays = 0;
  /// The step itself gives `certificateDays`. Days that are handed down hold only for a certificate that is met.
  bool needsCertificate = false;
  bool unreachable = false;
};

struct Body {
  /// For YAML, as JSON.
  std::string text;
  bool isYaml = false;
  /// The fields of a form, if it is a YAML map whose values are scalars or lists of them.
  std::optional<std::vector<std::pair<std::string, std::string>>> fields;
};

struct Step {
  Scheme scheme = Scheme::Http;
  std::string url;
  /// Empty is POST with a body, and else GET.
  std::string method;
  /// Names are in lower case.
  StringMap headers;
  std::optional<Body> body;
  /// By name, a JSON pointer.
  StringMap save;
  Expectation expect;
  Duration timeout = 10s;
  bool insecure = false;
  bool closesAtOnce = false;
};

struct Target {
  std::string name;
  std::int64_t attempts = 1;
  std::vector<Step> steps;
};

struct Mistake {
  int line = 0;
  /// It repeats no value that may be secret.
  std::string message;
};

struct File {
  std::vector<Target> targets;
  /// Every name that stands in a `${}`.
  std::set<std::string> names;
  /// With any, the rest is not to be used.
  std::vector<Mistake> mistakes;
};

File readFile(std::string_view text);

}  // namespace kh::checks::probes
