#include "influx/line_protocol.h"

#include <charconv>

#include "run/model/errors.h"

namespace kh::influx {
namespace {

constexpr std::size_t kLongestTag = 1024;

std::string errorsTag(const run::Result& result) {
  std::vector<std::string> errors;
  for (const std::string& error : result.errors) {
    // Each distinct value is a series, and an execution error's detail differs from run to run.
    if (!isBlank(error)) errors.emplace_back(result.executionError ? run::withoutDetail(error) : error);
  }
  return errors.empty() ? "" : ",Errors=" + escapeTag(join(errors, ","));
}

std::string decimal(double value) {
  std::array<char, 48> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr};
}

}  // namespace

std::string escapeTag(std::string_view text) {
  std::string plain(cutUtf8(validUtf8(text), kLongestTag));
  // No escape keeps a last backslash from swallowing the comma that ends the tag.
  if (plain.ends_with('\\')) plain += ' ';
  std::string escaped;
  bool loneBackslash = false;
  for (char character : plain) {
    if (static_cast<unsigned char>(character) < ' ') character = ' ';
    // InfluxDB reads backslashes in pairs to find the end of a line, so the text's must be even before ours.
    if (character == ' ' || character == ',' || character == '=') escaped.append(loneBackslash ? 2 : 1, '\\');
    loneBackslash = character == '\\' && !loneBackslash;
    escaped += character;
  }
  return escaped;
}

std::array<std::string, 2> pointsOf(const kube::Key& key, const run::Result& result) {
  const std::string series = key.name + "." + key.ns + errorsTag(result) + ",Name=" + key.name + ",Namespace=" + key.ns;
  const std::string time = " " + std::to_string(result.at.value_or(WallTime()).time_since_epoch().count()) + "000000\n";
  return {series + (result.ok ? " value=1i" : " value=0i") + time,
          "RunDuration." + series + " value=" + decimal(result.seconds()) + time};
}

}  // namespace kh::influx
