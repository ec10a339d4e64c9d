#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/async/loop.h"
#include "http/server/handler.h"
#include "web/backend.h"

namespace kh::web {

/// Serves pages that are costly to draw, so that readers, however many, take only a small share of the loop.
///
/// A page is kept until something changes, or half a second has passed. Pages are drawn one at a time, on another
/// thread, with a rest after each, and one drawing answers all who wait for it. So a reader never gets a page older
/// than a change that came before its request.
class PageCache : public Immovable {
 public:
  /// A Draw runs on another thread, so it must own all that it uses.
  using Draw = std::function<std::string(const status::Snapshot&)>;
  struct Spec {
    status::Filter filter;
    std::string contentType = "application/json";
    std::function<int(const status::Snapshot&)> code = [](const status::Snapshot& snapshot) {
      return snapshot.ready ? 200 : 503;
    };
    bool gzip = false;
    /// Makes the Draw. It is called on the loop, when the snapshot is taken.
    std::function<Draw()> prepare;
  };

  PageCache(Loop& loop, const Backend& backend) : loop_(loop), backend_(backend) {}

  /// Requests with the same `name` must be for the same page.
  void serve(const std::string& name, Spec spec, http::Respond respond);

 private:
  struct Drawn {
    http::Response response;
    std::uint64_t revision = 0;
    Handle expiry;
  };
  struct Drawing {
    std::string name;
    Spec spec;
    std::vector<http::Respond> readers;
    MonoTime began;
    std::uint64_t revision = 0;
  };

  void makeRoom();
  void beginNext();
  void finish(http::Response response);

  Loop& loop_;
  const Backend& backend_;
  std::map<std::string, Drawn> drawn_;
  std::deque<Drawing> queue_;
  std::optional<Drawing> drawing_;
  std::size_t waitingReaders_ = 0;
  /// The drawing that is under way, or the pause after it.
  Handle work_;
};

}  // namespace kh::web
