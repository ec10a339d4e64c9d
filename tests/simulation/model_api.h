#pragma once

#include <deque>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "base/async/signal.h"
#include "base/format/json.h"
#include "http/client/client.h"
#include "simulation/world.h"

namespace kh::simulation {

/// One version of a stored object.
struct Object {
  std::string plural;
  std::string name;
  std::uint64_t version = 0;
  std::string text;
  JsonDocument document{text};

  [[nodiscard]] JsonView view() const { return document.root(); }
};

struct Change {
  /// `ADDED`, `MODIFIED` or `DELETED`
  std::string type;
  std::shared_ptr<const Object> object;

  [[nodiscard]] std::string line() const { return R"({"type":")" + type + R"(","object":)" + object->text + "}\n"; }
};

/// What a request is about. Names are unique across namespaces.
struct Address {
  explicit Address(const std::string& target);
  [[nodiscard]] bool selects(const Object& object) const;

  std::string plural;
  std::string name;
  StringMap query;
};

/// The rules of the API server that the operator leans on: versions, preconditions, paged lists, a watch history
/// that can be compacted, backups, admission, graceful deletion of pods, and the garbage collection of their owners'
/// pods.
class ModelApi : public Immovable {
 public:
  explicit ModelApi(World& world) : world_(world) {}

  /// Anything but a watch.
  HttpResponse handle(const HttpRequest& request);
  /// Nothing if that version has been compacted away.
  [[nodiscard]] std::optional<std::vector<Change>> changesSince(std::uint64_t version) const;
  void compact();
  /// Then moves the version on by a day's writes.
  void backUp();
  /// Versions and objects go back to the backup's. Pods stay, as once the kubelets have caught up.
  void restore();
  [[nodiscard]] std::vector<const Object*> all(const std::string& plural) const;
  [[nodiscard]] std::uint64_t version() const { return version_; }

  [[nodiscard]] const Object* find(const std::string& plural, const std::string& name) const;
  HttpResponse create(const std::string& plural, const std::string& body);
  HttpResponse patch(const std::string& plural, const std::string& name, const std::string& body);
  /// A running pod is only marked, unless `atOnce`.
  HttpResponse remove(const std::string& plural, const std::string& name, bool atOnce, const std::string& options = {});

  Signal<const Change&> changed;
  /// HealthChecks have v3's CRD, which drops the status fields that it does not know.
  bool hasV3Crd = false;
  /// The checks whose state an admission policy does not let the operator write.
  std::multiset<std::string> unwritable;
  /// What writes in the hostile namespace get, if their path has that text.
  struct Obstacle {
    std::string resource;
    Duration delay{};
    /// Without one, they are only slow.
    std::optional<HttpResponse> refusal;
  };
  std::optional<Obstacle> obstacle;

 private:
  HttpResponse list(const Address& address);
  HttpResponse commit(const std::string& type, const std::string& plural, nlohmann::json tree);
  void collectPodsOf(const std::string& uid);

  World& world_;
  using Objects = std::map<std::string, std::map<std::string, std::shared_ptr<const Object>>>;
  Objects objects_;
  Objects backup_;
  std::uint64_t backupVersion_ = 0;
  std::uint64_t lastUid_ = 0;
  std::deque<Change> history_;
  /// The items that paged lists have yet to give, by their token.
  std::map<std::string, std::pair<std::uint64_t, std::deque<std::string>>> pages_;
  std::uint64_t version_ = 1;
  std::uint64_t compacted_ = 0;
};

HttpResponse statusResponse(int code, const std::string& reason);

}  // namespace kh::simulation
