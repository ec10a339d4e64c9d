#include "simulation/chat.h"

#include <algorithm>

namespace kh::simulation {
namespace {

class ChatClient final : public HttpClient {
 public:
  ChatClient(World& world, ProcessLoop& loop, Chat& chat) : world_(world), loop_(loop), chat_(chat) {}

  Handle send(HttpRequest request, OnResponse done) override {
    const int status = chat_.hear(request.body);
    return loop_.after(status == 0 ? request.timeout : Duration(world_.between(1ms, 500ms)),
                       [status, tell = std::move(done)] { tell({.status = status, .failure = "no answer"}); });
  }
  Handle stream(HttpRequest /*request*/, BodyStream /*body*/, OnResponse /*done*/) override { return {}; }
  void dropIdleConnections() override {}

 private:
  World& world_;
  ProcessLoop& loop_;
  Chat& chat_;
};

}  // namespace

Chat::Chat(World& world, const Promises& truth, const std::list<Replica>& replicas) : world_(world), truth_(truth) {
  world.every(1s, [this, &replicas] {
    for (const Replica& replica : replicas) {
      if (replica.process() == nullptr || replica.retired() || world_.now() < truth_.calmFrom() + 45s) continue;
      const status::Snapshot snapshot = replica.snapshot();
      if (snapshot.master == replica.name()) check(snapshot);
    }
  });
}

std::unique_ptr<HttpClient> Chat::connect(ProcessLoop& loop) {
  return std::make_unique<ChatClient>(world_, loop, *this);
}

int Chat::hear(const std::string& body) {
  if (outages > 0 && world_.chance(80)) return 503;
  const JsonDocument message(body);
  for (const JsonView change : message.root()["changes"].items()) {
    const std::string& name = change["name"].text();
    const std::string meaning = name + " " + change["state"].text();
    if (meanings_.emplace(change["id"].text(), meaning).first->second != meaning)
      throw BrokenPromise(8, "an id was used again for " + meaning);
    alarmed_[name] = change["state"].text() != "passing";
    if (alarmed_[name]) lastAlarm_[name] = world_.now();
    world_.trace("CHAT " + meaning);
  }
  return outages > 0 ? 0 : 200;
}

bool Chat::isTold(const status::CheckStatus& row, const status::Snapshot& snapshot) const {
  const std::string& name = row.check->meta.key.name;
  // A master that was frozen may have delivered an old recovery since.
  if (lastAlarm_.contains(name) &&
      (alarmed_.at(name) || lastAlarm_.at(name) + kSlack >= row.failingSince().value_or(WallTime::max())))
    return true;
  return row.blockedBy && std::ranges::any_of(snapshot.rows, [&](const status::CheckStatus& cause) {
           return cause.check->meta.uid == row.blockedBy->meta.uid &&
                  (!cause.showsFailure() || isTold(cause, snapshot));
         });
}

void Chat::check(const status::Snapshot& snapshot) {
  std::map<std::string, WallTime> untold;
  for (const status::CheckStatus& row : snapshot.rows) {
    const std::string& name = row.check->meta.key.name;
    if (!row.showsFailure() || isTold(row, snapshot)) continue;
    const WallTime since = untold[name] = untoldSince_.contains(name) ? untoldSince_.at(name) : world_.now();
    if (world_.now() > since + kTimeout + 8s + (row.check->annotations.dependencies.empty() ? 0s : 60s))
      throw BrokenPromise(8, name + " fails, and nobody is told");
  }
  untoldSince_ = std::move(untold);
}

}  // namespace kh::simulation
