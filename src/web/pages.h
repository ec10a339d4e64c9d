#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include "base/loop.h"
#include "web/exchange.h"

namespace kh::web {

/// Serves pages that are costly to draw, so that readers, however many, take only a small share of the loop.
///
/// A page is kept until something changes, or half a second has passed. Pages are drawn one at a time, with a rest
/// after each, and one drawing answers all who wait for it. So a reader never gets a page older than a change that
/// came before its request.
class Pages : public Pinned {
 public:
  /// `revision` grows whenever anything that pages show has changed.
  Pages(Loop& loop, std::function<std::uint64_t()> revision) : loop_(loop), revision_(std::move(revision)) {}

  /// Requests with the same `name` must be for the same page.
  void serve(const std::string& name, std::function<Response()> draw, Respond respond);

 private:
  struct Drawn {
    Response response;
    std::uint64_t revision = 0;
    Handle expiry;
  };
  struct Order {
    std::function<Response()> draw;
    std::vector<Respond> readers;
  };

  void drawNext();

  Loop& loop_;
  std::function<std::uint64_t()> revision_;
  std::map<std::string, Drawn> drawn_;
  std::map<std::string, Order> orders_;
  std::deque<std::string> queue_;
  std::size_t waitingReaders_ = 0;
  Handle rest_;
};

}  // namespace kh::web
