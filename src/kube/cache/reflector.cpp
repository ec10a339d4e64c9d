#include "kube/cache/reflector.h"

#include <algorithm>

#include "base/log.h"
#include "kube/cache/listing.h"

namespace kh::kube {
namespace {

// Bookmarks are no heartbeat, and a proxy answers keep-alives for a peer that is gone. So the watch itself is the
// heartbeat: it is short enough that a silent watch is noticed and replaced within 30 s.
constexpr std::uint64_t kShortestWatchSeconds = 21;
constexpr std::uint64_t kWatchJitterSeconds = 4;
// A watch that ends sooner than this has failed, even if the server closed it cleanly.
constexpr Duration kHealthyWatch = 1s;
// The server ends a watch at the time that we asked for. A watch that ends sooner may have lost its server.
constexpr Duration kWholeWatch = std::chrono::seconds(kShortestWatchSeconds - 1);
constexpr Duration kLongestWaitWhenForbidden = 20s;
// Most clusters never get an optional resource, and should pay little for our asking.
constexpr Duration kWaitForOptional = 30s;

bool isTooOld(const Reply& reply) {
  return reply.status == 410;
}

// A server that was away may have been restored from a backup, and then have reached our version with other writes.
bool wasServerAway(const Reply& reply) {
  return reply.status == 0 || reply.status > 500;
}

}  // namespace

Reflector::Reflector(Api& api, Selection selection, Need need)
    : api_(api), selection_(std::move(selection)), need_(need), silence_(api.health().onSilence([this] {
        if (!watching_) return;
        positionInDoubt_ = true;
        watch();
      })) {
  if (need != Need::Later) start();
}

void Reflector::start() {
  if (!work_) work_ = api_.loop().after(0s, [this] { resume(); });
}

Duration Reflector::problemAge() const {
  return problem_.empty() ? Duration::zero() : api_.loop().mono() - problemSince_;
}

void Reflector::listAgain() {
  if (std::exchange(mustList_, true)) return;
  watching_ = false;
  work_ = api_.loop().after(backoff_.next(api_.loop()), [this] { list(); });
}

void Reflector::resume() {
  if (mustList_) {
    list();
  } else {
    watch();
  }
}

void Reflector::list() {
  beginList();
  verification_ = {};
  positionInDoubt_ = false;
  work_ = kube::list(
      api_, selection_, [this](JsonView object) { put(object, true); },
      [this](const Reply& reply, Version version) {
        if (!reply.ok()) {
          explainRefusal(reply);
          return;
        }
        position_ = version;
        mustList_ = false;
        endList();
        synced_ = true;
        // A resource that we may list but not watch stays forbidden, or it would be announced at every turn.
        if (access_ != Access::Forbidden) setAccess(Access::Granted, {});
        watch();
        accessChanged_.emit();
      });
}

/// The server judges permission first, so "forbidden" may hide that there is no such resource. Discovery tells.
void Reflector::explainRefusal(const Reply& refusal) {
  if (!refusal.forbidden() || synced_ || need_ == Need::Optional || selection_.resource.root == kPods.root) {
    recover(refusal);
    return;
  }
  const Reply kept{.status = refusal.status, .message = refusal.message};
  work_ = api_.call({.path = std::string(selection_.resource.root)},
                    [this, kept](const Reply& group) { recover(group.notFound() ? group : kept); });
}

/// After etcd is restored from a backup, a watch from a version that etcd has not reached opens, and stays silent.
void Reflector::verifyPosition() {
  verification_ =
      readCurrentVersion(api_, selection_, [this, watched = position_](const Reply& reply, Version current) {
        verification_ = {};
        positionInDoubt_ = positionInDoubt_ || reply.unavailable();
        if (current == 0 || current >= watched) return;
        log::always(log::Level::Warning, "the API server has gone back from version " + std::to_string(watched) +
                                             " to " + std::to_string(current) +
                                             ", as after a restore of etcd; listing " +
                                             std::string(selection_.resource.plural) + " again");
        api_.health().noteReportingGap();
        listAgain();
      });
}

void Reflector::watch() {
  if (!verification_ && std::exchange(positionInDoubt_, false)) verifyPosition();
  heard_ = false;
  const std::uint64_t seconds = kShortestWatchSeconds + (api_.loop().random() % kWatchJitterSeconds);
  const std::string parameters = "watch=true&allowWatchBookmarks=true&timeoutSeconds=" + std::to_string(seconds) +
                                 "&resourceVersion=" + std::to_string(position_);
  const auto opened = [this] {
    watching_ = true;
    problem_.clear();
    setAccess(Access::Granted, {});
  };
  watching_ = false;
  lines_ = {};
  watchError_.reset();
  watchStarted_ = api_.loop().mono();
  work_ = api_.stream("watch", selection_.target(parameters), std::chrono::seconds(seconds) + kWatchOverrun,
                      {.onOpen = opened, .onData = [this](std::string_view data) { receive(data); }},
                      [this](const Reply& reply) { endWatch(reply); });
}

void Reflector::receive(std::string_view data) {
  if (!data.empty()) heard_ = true;
  if (!lines_.feed(data, [this](std::string_view line) { applyEvent(line); })) {
    watchError_ = Reply{.status = 410, .message = "an event is too large"};
  }
  if (!watchError_) return;
  if (api_.loop().mono() - watchStarted_ >= kHealthyWatch) backoff_.reset();
  recover(*watchError_);
}

void Reflector::applyEvent(std::string_view line) {
  if (watchError_ || isBlank(line)) return;
  const JsonDocument event = parseObject(line);
  const std::string& type = event.root()["type"].text();
  const JsonView object = event.root()["object"];
  if (type == "ERROR") {
    watchError_ = Reply{.status = static_cast<int>(object["code"].integer()), .message = object["message"].text()};
    return;
  }
  const Version version = readVersion(object);
  if (version == 0) {
    // Something was missed, and only a list can tell what.
    watchError_ = Reply{.status = 410, .message = "an event is unreadable"};
    return;
  }
  if (type == "ADDED" || type == "MODIFIED") put(object, false);
  if (type == "DELETED") remove(object);
  position_ = version;
}

void Reflector::offer(JsonView object) {
  if (readVersion(object) > position_) put(object, false);
}

void Reflector::endWatch(const Reply& reply) {
  if (!watching_ || api_.loop().mono() - watchStarted_ < kHealthyWatch) {
    recover(reply.ok() ? Reply{.status = reply.status, .message = "the watch was closed at once"} : reply);
    return;
  }
  backoff_.reset();
  // The server sends a bookmark at the least, unless its version is behind ours.
  if (!heard_ || !reply.ok() || api_.loop().mono() - watchStarted_ < kWholeWatch) positionInDoubt_ = true;
  watch();
}

void Reflector::recover(const Reply& reply) {
  watching_ = false;
  positionInDoubt_ = true;
  // A watch that opens and fails at once, time after time, is one lasting problem.
  if (problem_.empty() && backoff_.fresh()) problemSince_ = api_.loop().mono();
  problem_ = "cannot read " + std::string(selection_.resource.plural) + ": " + reply.message;
  log::debug(problem_);
  if (isTooOld(reply) || wasServerAway(reply) || reply.notFound()) mustList_ = true;
  if (reply.notFound()) {
    beginList();
    endList();
    synced_ = false;
    setAccess(Access::NoSuchResource, reply.message);
  }
  if (reply.forbidden()) setAccess(Access::Forbidden, reply.message);

  const bool absent = reply.notFound() || reply.forbidden();
  Duration wait = absent ? backoff_.next(api_.loop(), kLongestWaitWhenForbidden) : backoff_.next(api_.loop());
  if (absent && need_ == Need::Optional && !synced_) wait = kWaitForOptional;
  work_ = api_.loop().after(std::max(wait, reply.retryAfter), [this] { resume(); });
}

void Reflector::setAccess(Access access, const std::string& serverMessage) {
  const Access before = std::exchange(access_, access);
  if (before == access) return;
  const std::string plural(selection_.resource.plural);
  if (access != Access::Granted) {
    const std::string message =
        access == Access::Forbidden
            ? "not allowed to read " + plural + "; grant list and watch on them (retrying): " + serverMessage
            : "the cluster has no " + plural + "; install their CRD to use them (retrying)";
    if (need_ == Need::Optional && before == Access::Unknown) {
      log::info(message);
    } else {
      log::always(log::Level::Warning, message);
    }
  } else if (before != Access::Unknown) {
    log::always(log::Level::Info, plural + " can be read now");
  }
  accessChanged_.emit();
}

}  // namespace kh::kube
