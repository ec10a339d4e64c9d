#include "simulation/model_api.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "http/url.h"

namespace kh::simulation {
namespace {

using nlohmann::json;

// Small, so that most lists have several pages.
constexpr std::size_t kPageSize = 8;

bool isFinished(JsonView pod) {
  const std::string& phase = pod["status"]["phase"].text();
  return phase == "Succeeded" || phase == "Failed";
}

}  // namespace

HttpResponse statusResponse(int code, const std::string& reason) {
  return {.status = code,
          .body = JsonObject().integer("code", code).text("reason", reason).text("message", reason).str()};
}

Address::Address(const std::string& target) {
  RequestTarget parsed = parseTarget(target);
  std::vector<std::string> parts = splitList(parsed.path, '/');
  if (parts.back() == "status") parts.pop_back();
  const auto scope = std::ranges::find(parts, "namespaces");
  const bool named = scope != parts.end() && parts.end() - scope == 4;
  plural = parts[parts.size() - (named ? 2 : 1)];
  if (named) name = parts.back();
  query = std::move(parsed.query);
}

bool Address::selects(const Object& object) const {
  if (object.plural != plural) return false;
  const auto label = query.find("labelSelector");
  const auto matches = [labels = object.view()["metadata"]["labels"]](const std::string& term) {
    const std::vector<std::string> sides = splitList(term, '=');
    return sides.size() == 1 ? static_cast<bool>(labels[term]) : labels[sides[0]].text() == sides[1];
  };
  if (label != query.end() && !std::ranges::all_of(splitList(label->second), matches)) return false;
  return plural != "pods" || !query.contains("fieldSelector") || !isFinished(object.view());
}

HttpResponse ModelApi::handle(const HttpRequest& request) {
  const Address address(request.target);
  if (address.plural == "readyz") return {.status = 200, .body = "ok"};
  if (address.plural == "events") return {.status = 201, .body = "{}"};
  if (request.method != "GET" && (address.plural == "khstates" || address.plural == "healthchecks")) {
    const std::string name = JsonDocument(request.body).root()["metadata"]["name"].text();
    if (unwritable.contains(name.empty() ? address.name : name)) return statusResponse(403, "DeniedByPolicy");
  }
  if (address.query.contains("dryRun")) return {.status = 200, .body = request.body};
  if (request.method == "POST") return create(address.plural, request.body);
  if (request.method == "PATCH") return patch(address.plural, address.name, request.body);
  if (request.method == "DELETE") return remove(address.plural, address.name, false, request.body);
  if (address.name.empty()) return list(address);
  const Object* object = find(address.plural, address.name);
  return object != nullptr ? HttpResponse{.status = 200, .body = object->text} : statusResponse(404, "NotFound");
}

const Object* ModelApi::find(const std::string& plural, const std::string& name) const {
  const auto kind = objects_.find(plural);
  if (kind == objects_.end()) return nullptr;
  const auto object = kind->second.find(name);
  return object == kind->second.end() ? nullptr : object->second.get();
}

HttpResponse ModelApi::list(const Address& address) {
  std::pair<std::uint64_t, std::deque<std::string>> rest{version_, {}};
  if (const auto token = address.query.find("continue"); token != address.query.end()) {
    const auto kept = pages_.find(token->second);
    if (kept == pages_.end()) return statusResponse(410, "Expired");
    rest = kept->second;
  } else {
    for (const auto& [name, object] : objects_[address.plural]) {
      if (address.selects(*object)) rest.second.push_back(object->text);
    }
  }
  std::vector<std::string> items;
  for (; items.size() < kPageSize && !rest.second.empty(); rest.second.pop_front())
    items.push_back(rest.second.front());
  JsonObject metadata;
  metadata.text("resourceVersion", std::to_string(rest.first));
  if (!rest.second.empty()) {
    const std::string token = std::to_string(world_.loop.random());
    metadata.text("continue", token);
    pages_[token] = rest;
  }
  return {.status = 200,
          .body = JsonObject().raw("items", "[" + join(items, ",") + "]").object("metadata", metadata).str()};
}

HttpResponse ModelApi::create(const std::string& plural, const std::string& body) {
  json tree = json::parse(body);
  json& metadata = tree["metadata"];
  if (find(plural, metadata["name"]) != nullptr) return statusResponse(409, "AlreadyExists");
  metadata["namespace"] = isHostile(metadata["name"].get<std::string>()) ? kHostileNamespace : kNamespace;
  metadata["uid"] = "uid-" + std::to_string(++lastUid_);
  metadata["creationTimestamp"] = formatTime(world_.now());
  const std::string owner = metadata.contains("ownerReferences") ? metadata["ownerReferences"][0]["uid"] : "";
  if (!owner.empty()) world_.loop.later(2s, [this, owner] { collectPodsOf(owner); });
  return commit("ADDED", plural, std::move(tree));
}

HttpResponse ModelApi::patch(const std::string& plural, const std::string& name, const std::string& body) {
  const Object* object = find(plural, name);
  if (object == nullptr) return statusResponse(404, "NotFound");
  const JsonDocument change(body);
  const JsonView expected = change.root()["metadata"]["resourceVersion"];
  if (expected && expected.text() != std::to_string(object->version)) return statusResponse(409, "Conflict");
  json tree = json::parse(object->text);
  tree.merge_patch(json::parse(body));
  if (plural == "healthchecks" && hasV3Crd && tree.contains("status")) {
    for (const char* unknown : {"record", "consecutiveFailures"}) tree["status"].erase(unknown);
  }
  if (tree.dump() == object->text) return {.status = 200, .body = object->text};
  return commit("MODIFIED", plural, std::move(tree));
}

HttpResponse ModelApi::remove(const std::string& plural, const std::string& name, bool atOnce,
                              const std::string& options) {
  const Object* object = find(plural, name);
  if (object == nullptr) return statusResponse(404, "NotFound");
  const JsonDocument wishes(options);
  const std::string uid = object->view()["metadata"]["uid"].text();
  const JsonView expected = wishes.root()["preconditions"]["uid"];
  if (expected && expected.text() != uid) return statusResponse(409, "Conflict");
  if (plural == "pods" && !atOnce && object->view()["spec"]["nodeName"] && !isFinished(object->view())) {
    if (object->view()["metadata"]["deletionTimestamp"]) return {.status = 200, .body = object->text};
    return patch(plural, name, R"({"metadata":{"deletionTimestamp":")" + formatTime(world_.now()) + "\"}}");
  }
  if (plural == pluralOf(name) || plural == "khjobs") world_.loop.later(2s, [this, uid] { collectPodsOf(uid); });
  return commit("DELETED", plural, json::parse(object->text));
}

void ModelApi::collectPodsOf(const std::string& uid) {
  for (const char* plural : {"khchecks", "khjobs", "healthchecks"}) {
    for (const auto& [name, owner] : objects_[plural]) {
      if (owner->view()["metadata"]["uid"].text() == uid) return;
    }
  }
  for (const auto& [name, pod] : std::map(objects_["pods"])) {
    for (const JsonView owner : pod->view()["metadata"]["ownerReferences"].items()) {
      if (owner["uid"].text() == uid) remove("pods", name, false);
    }
  }
}

HttpResponse ModelApi::commit(const std::string& type, const std::string& plural, json tree) {
  tree["metadata"]["resourceVersion"] = std::to_string(++version_);
  const auto object = std::make_shared<Object>(
      Object{.plural = plural, .name = tree["metadata"]["name"], .version = version_, .text = tree.dump()});
  if (type == "DELETED") {
    objects_[plural].erase(object->name);
  } else {
    objects_[plural][object->name] = object;
  }
  const Change change{.type = type, .object = object};
  history_.push_back(change);
  changed.emit(change);
  return {.status = type == "ADDED" ? 201 : 200, .body = object->text};
}

std::optional<std::vector<Change>> ModelApi::changesSince(std::uint64_t version) const {
  if (version < compacted_) return std::nullopt;
  const auto versionOf = [](const Change& change) { return change.object->version; };
  return std::vector(std::ranges::upper_bound(history_, version, {}, versionOf), history_.end());
}

void ModelApi::backUp() {
  backup_ = objects_;
  backupVersion_ = std::exchange(version_, version_ + 100000);
}

void ModelApi::restore() {
  version_ = backupVersion_;
  backup_.erase("pods");
  for (const auto& [name, pod] : objects_["pods"]) {
    json tree = json::parse(pod->text);
    tree["metadata"]["resourceVersion"] = std::to_string(++version_);
    backup_["pods"][name] =
        std::make_shared<Object>(Object{.plural = "pods", .name = name, .version = version_, .text = tree.dump()});
  }
  objects_ = std::move(backup_);
  for (const Object* pod : all("pods")) {
    for (const JsonView owner : pod->view()["metadata"]["ownerReferences"].items()) {
      world_.loop.later(2s, [this, uid = owner["uid"].text()] { collectPodsOf(uid); });
    }
  }
  compact();
}

std::vector<const Object*> ModelApi::all(const std::string& plural) const {
  std::vector<const Object*> found;
  if (const auto kind = objects_.find(plural); kind != objects_.end()) {
    for (const auto& [name, object] : kind->second) found.push_back(object.get());
  }
  return found;
}

void ModelApi::compact() {
  compacted_ = version_;
  history_.clear();
  pages_.clear();
}

}  // namespace kh::simulation
