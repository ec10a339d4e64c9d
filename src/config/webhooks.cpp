#include "config/webhooks.h"

#include <algorithm>

#include "base/format/characters.h"
#include "config/names.h"
#include "http/url.h"

namespace kh::config {
namespace {

using Kind = yaml::Node::Kind;

constexpr std::size_t kMostWebhooks = 100;

std::string nameOf(std::size_t index) {
  return "webhook " + std::to_string(index + 1);
}

/// What is wrong with the entry, if anything. It repeats no value, as a URL may have strayed there.
std::string readEntry(const yaml::Entry& entry, Webhook& webhook) {
  const yaml::Node& value = *entry.value;
  const std::string text(trim(value.text));
  const std::vector<std::string> keys = {"url", "urlFromEnv", "namespaces", "labels", "format"};
  if (std::ranges::count(keys, entry.key) == 0)
    return "a key is ignored, as it is none of " + join(keys, ", ") + suggestion(entry.key, keys);
  if (entry.key == "url") webhook.url = text;
  if (entry.key == "urlFromEnv") webhook.urlFromEnv = text;
  if (entry.key == "format") {
    webhook.forSlack = lowerCase(text) == "slack";
    if (!webhook.forSlack && lowerCase(text) != "json" && !text.empty())
      return "format must be json or slack; using json";
  }
  if (entry.key == "namespaces") {
    std::vector<std::string> names = splitList(text);
    for (const yaml::NodePtr& item : value.items) names.emplace_back(trim(item->text));
    if (value.kind == Kind::Map || !std::ranges::all_of(names, isNamespaceName))
      return "namespaces must be a list of namespaces' names; it hears of all";
    webhook.namespaces = std::move(names);
  }
  if (entry.key == "labels") {
    const auto isText = [](const yaml::Entry& label) { return label.value->kind == Kind::Scalar; };
    if (!text.empty() || !value.items.empty() || !std::ranges::all_of(value.entries, isText))
      return "labels must be a map of keys and values; it hears of checks with any";
    for (const yaml::Entry& label : value.entries) webhook.labels[label.key] = label.value->text;
  }
  return {};
}

}  // namespace

void readWebhooks(const yaml::Node& list, SettingsFile& file) {
  if (list.kind != Kind::List || list.items.size() > kMostWebhooks) {
    file.report(log::Level::Error, "webhooks",
                "expected a list of up to 100, each beginning with a dash; none is used");
    return;
  }
  std::vector<Webhook>& webhooks = file.loaded.settings.webhooks;
  for (const yaml::NodePtr& item : list.items) {
    const std::string name = nameOf(webhooks.size());
    Webhook& webhook = webhooks.emplace_back();
    for (const yaml::Entry& entry : item->entries) {
      file.lines[name] = entry.line;
      if (const std::string problem = readEntry(entry, webhook); !problem.empty())
        file.report(log::Level::Error, name, problem);
    }
    file.lines[name] = item->line;
  }
}

void completeWebhooks(SettingsFile& file, const Inputs& inputs) {
  std::vector<Webhook>& webhooks = file.loaded.settings.webhooks;
  for (std::size_t index = 0; index < webhooks.size(); ++index) {
    Webhook& webhook = webhooks[index];
    const std::string& variable = webhook.urlFromEnv;
    std::string problem;
    if (webhook.url.empty() == variable.empty()) {
      problem = "it needs one of url and urlFromEnv";
    } else if (percentEncode(variable) != variable) {
      problem = "urlFromEnv must be a variable's name";
    } else if (!variable.empty() && inputs.lacksPodsVariables) {
      continue;
    } else {
      if (!variable.empty()) webhook.url = trim(inputs.environment(variable).value_or(""));
      const Expected<Link> link = parseLink(webhook.url);
      if (!link)
        problem =
            webhook.url.empty() ? "the variable " + variable + " is not set" : "its URL is unusable: " + link.error();
      if (const auto hidden = findHiddenCharacter(webhook.url)) problem = "its URL has " + hidden->name();
    }
    if (problem.empty()) continue;
    file.report(log::Level::Error, nameOf(index), problem + "; it is told nothing");
    webhook.url.clear();
  }
}

}  // namespace kh::config
