#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/loop.h"
#include "web/exchange.h"
#include "web/long_pages.h"

namespace kh::web {

/// Serves pages that are costly to draw, so that readers, however many, take only a small share of the loop.
///
/// A page is kept until something changes, or half a second has passed. Pages are drawn one at a time, on another
/// thread, with a rest after each, and one drawing answers all who wait for it. So a reader never gets a page older
/// than a change that came before its request.
class Pages : public Pinned {
 public:
  /// It runs on another thread, so it owns all that it uses.
  using Draw = std::function<LazyText(const khstate::Snapshot&)>;
  struct Recipe {
    khstate::Filter filter;
    std::string contentType = "application/json";
    /// Until the cluster has been read.
    int unreadyStatus = 503;
    bool gzip = false;
    /// Called on the loop, as the snapshot is finished.
    std::function<Draw()> prepare;
  };

  Pages(Loop& loop, const Backend& backend) : loop_(loop), backend_(backend), longPages_(loop, backend) {}

  /// Requests with the same `name` must be for the same page.
  void serve(const std::string& name, Recipe recipe, Respond respond);

 private:
  struct Drawn {
    Response response;
    /// In place of the response's body.
    std::shared_ptr<LongPage> longPage;
    std::uint64_t revision = 0;
    Handle expiry;
  };
  struct Order {
    std::string name;
    Recipe recipe;
    std::vector<Respond> readers;
    MonoTime began;
    std::uint64_t revision = 0;

    SnapshotSlices slices;
  };

  void answer(const Drawn& page, const Respond& respond);
  void beginNext();
  void takeSlice();
  void finish(Response response, LongPage page);

  Loop& loop_;
  const Backend& backend_;
  LongPages longPages_;
  std::map<std::string, Drawn> drawn_;
  std::deque<Order> queue_;
  std::optional<Order> drawing_;
  std::size_t waitingReaders_ = 0;
  /// The drawing, or the rest after it.
  Handle work_;
};

}  // namespace kh::web
