#include "cli/probes_review.h"

#include <algorithm>

#include "checks/probes/file.h"

namespace kh::cli {

bool isProbes(const yaml::Node& document) {
  return std::ranges::any_of(document.entries, [](const yaml::Entry& entry) {
    return entry.key == "targets" || entry.key == "defaults" || !suggestion(entry.key, {"targets"}).empty();
  });
}

bool holdsProbes(const yaml::Entry& file) {
  const auto has = [&text = file.value->text](const char* word) { return text.find(word) != std::string::npos; };
  return has("targets") && has("url") && lowerCase(file.key).find("probes") != std::string::npos;
}

std::vector<Finding> reviewProbes(const std::string& text) {
  std::vector<Finding> findings;
  for (auto& [line, message] : checks::probes::readFile(text).mistakes)
    findings.push_back({.line = line, .message = std::move(message)});
  return findings;
}

std::vector<Finding> reviewEmbeddedProbes(const yaml::Node& text) {
  // A block begins on the line after its mark.
  const int linesBefore = text.text.find('\n') == std::string::npos ? text.line - 1 : text.line;
  std::vector<Finding> findings = reviewProbes(std::string(std::max(linesBefore, 0), '\n') + text.text);
  for (Finding& finding : findings) finding.line = std::max(finding.line, text.line);
  return findings;
}

}  // namespace kh::cli
