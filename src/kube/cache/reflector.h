#pragma once

#include <cstdint>
#include <string>

#include "base/async/backoff.h"
#include "base/async/signal.h"
#include "kube/api.h"
#include "kube/cache/splitters.h"

namespace kh::kube {

/// Whether a resource's absence from a cluster is worth a warning. `Later` is expected, but not read until start().
enum class Need : std::uint8_t { Expected, Optional, Later };

/// Lists a selection and then follows it by watch, through every failure, for as long as it lives.
class Reflector : public Immovable {
 public:
  enum class Access : std::uint8_t { Unknown, Granted, NoSuchResource, Forbidden };

  Reflector(Api& api, Selection selection, Need need);

  /// Begins to list and watch, unless that has begun already.
  void start();

  /// A whole list has arrived. What is held may since have gone stale, but it is not partial.
  [[nodiscard]] bool hasSynced() const { return synced_; }
  /// Synced, or known to be unavailable.
  [[nodiscard]] bool syncedOrUnavailable() const { return synced_ || access_ != Access::Unknown; }
  [[nodiscard]] Access access() const { return access_; }
  /// Why the selection is not being followed now; empty if it is.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// For how long there has been a problem.
  [[nodiscard]] Duration problemAge() const;
  Handle onAccessChange(std::function<void()> listener) { return accessChanged_.listen(std::move(listener)); }
  /// Takes an object that the server gave us by some other way than the watch. It is ignored if the watch has passed
  /// its version, because the watch may have shown its deletion since.
  void offer(JsonView object);

 protected:
  virtual void beginList() = 0;
  virtual void put(JsonView object, bool listed) = 0;
  /// Removes every object that was not put since beginList().
  virtual void endList() = 0;
  virtual void remove(JsonView object) = 0;

  void listAgain();
  /// Every change up to this version has been applied.
  [[nodiscard]] Version position() const { return position_; }
  [[nodiscard]] Api& api() const { return api_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }

 private:
  void resume();
  void list();
  void explainRefusal(const Reply& refusal);
  void watch();
  void verifyPosition();
  void receive(std::string_view data);
  void applyEvent(std::string_view line);
  void endWatch(const Reply& reply);
  void recover(const Reply& reply);
  void setAccess(Access access, const std::string& serverMessage);

  Api& api_;
  Selection selection_;
  Need need_;
  Version position_ = 0;
  bool mustList_ = true;
  bool synced_ = false;
  bool watching_ = false;
  /// The current watch has delivered some data.
  bool heard_ = false;
  /// The server may have been replaced since it last showed that it has reached `position_`.
  bool positionInDoubt_ = false;
  Access access_ = Access::Unknown;
  std::string problem_;
  MonoTime problemSince_;
  MonoTime watchStarted_;
  LineSplitter lines_;
  /// The watch's ERROR event, if it sent one.
  std::optional<Reply> watchError_;
  Backoff backoff_;
  Signal<> accessChanged_;
  Handle work_;
  Handle verification_;
  Handle silence_;
};

}  // namespace kh::kube
