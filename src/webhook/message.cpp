#include "webhook/message.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace kh::webhook {
namespace {

constexpr std::size_t kMostErrors = 5;
constexpr std::size_t kLongestError = 512;
constexpr std::size_t kMostLines = 8;
constexpr std::size_t kLongestErrorInText = 200;
constexpr std::string_view kZeroWidthSpace = "\u200b";

/// Chats read mentions and links out of plain text too. A space of no width breaks each, and is not seen.
std::string asPlainText(std::string_view text, bool forSlack) {
  static const std::map<char, std::string_view> kSlackEntities = {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}};
  std::string plain;
  for (const char character : printable(text)) {
    if (const auto entity = kSlackEntities.find(character); forSlack && entity != kSlackEntities.end()) {
      plain += entity->second;
      continue;
    }
    const bool endsLinkMark = (character == '/' && plain.ends_with(':')) ||
                              (character == '(' && plain.ends_with(']')) ||
                              (character == '.' && lowerCase(plain).ends_with("www"));
    if (endsLinkMark) plain += kZeroWidthSpace;
    plain += character;
    if (character == '@' || character == '<') plain += kZeroWidthSpace;
  }
  return plain;
}

std::string describe(const Change& change) {
  if (change.state == AlertState::Removed) return change.key.str() + " is no longer watched here";
  const bool passes = change.state == AlertState::Passing;
  std::string line = change.key.str() + (passes ? " has recovered" : " is " + std::string(nameOf(change.state)));
  if (change.kind == kOwnKind) line = passes ? "Kuberhealthy runs checks again" : "Kuberhealthy is not running checks";
  if (change.errors.empty()) return line;
  const std::string_view error = cutUtf8(change.errors.front(), kLongestErrorInText);
  return line.append(": ").append(error) + (error.size() < change.errors.front().size() ? "..." : "");
}

std::string summarize(const std::vector<const Change*>& changes, bool forSlack) {
  std::vector<std::string> lines;
  std::map<std::string_view, std::size_t> unlisted;
  // Recoveries must not crowd out what is broken, while each check's own changes stay in order.
  const auto endsBadly = [&changes](const Change* change) {
    return isOpen((*std::ranges::find(changes.rbegin(), changes.rend(), change->key, &Change::key))->state);
  };
  std::vector<const Change*> ordered = changes;
  std::ranges::stable_partition(ordered, endsBadly);
  for (const Change* change : ordered) {
    if (lines.size() < kMostLines) {
      lines.push_back(asPlainText(describe(*change), forSlack));
    } else {
      ++unlisted[change->state == AlertState::Passing ? "recovered" : nameOf(change->state)];
    }
  }
  for (const auto& [state, count] : unlisted)
    lines.push_back(("and " + std::to_string(count) + " more ").append(state));
  return join(lines, "\n");
}

}  // namespace

std::string_view nameOf(AlertState state) {
  constexpr std::array kNames = {"failing", "stale", "passing", "removed"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::vector<std::string> startOf(const std::vector<std::string_view>& errors) {
  std::vector<std::string> start;
  for (const std::string_view error : errors | std::views::take(kMostErrors))
    start.emplace_back(cutUtf8(error, kLongestError));
  return start;
}

std::string writeMessage(const std::vector<const Change*>& changes, bool forSlack) {
  JsonObject message;
  message.text("text", summarize(changes, forSlack));
  if (forSlack) {
    return message.boolean("mrkdwn", false)
        .text("parse", "none")
        .boolean("unfurl_links", false)
        .boolean("unfurl_media", false)
        .str();
  }
  std::vector<JsonObject> items;
  items.reserve(changes.size());
  for (const Change* change : changes) {
    items.push_back(JsonObject()
                        .text("id", change->id)
                        .text("incident", change->incident)
                        .text("kind", change->kind)
                        .text("namespace", change->key.ns)
                        .text("name", change->key.name)
                        .text("state", nameOf(change->state))
                        .texts("errors", change->errors)
                        .text("since", formatTime(change->since))
                        .textMap("labels", change->labels));
  }
  return message.objects("changes", items).str();
}

}  // namespace kh::webhook
