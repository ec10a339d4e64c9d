#pragma once

#include <deque>
#include <memory>

#include "base/lazy_text.h"
#include "base/loop.h"
#include "web/backend.h"
#include "web/exchange.h"

namespace kh::web {

/// A page that is written piece by piece, from the snapshot that it was drawn of.
struct LongPage {
  std::shared_ptr<const khstate::Snapshot> snapshot;
  LazyText text;
};

/// Bounds what long pages and their readers hold. Past that, the readers of the oldest page are cut off.
class LongPages : public Pinned {
 public:
  LongPages(Loop& loop, const Backend& backend) : loop_(loop), backend_(backend) {}

  std::shared_ptr<LongPage> adopt(LongPage page);
  /// The body for one more reader.
  std::shared_ptr<Trickle> read(const std::shared_ptr<LongPage>& page);

 private:
  void shedOldest();

  Loop& loop_;
  const Backend& backend_;
  /// Oldest first.
  std::deque<std::weak_ptr<LongPage>> pages_;
  /// Its use count tells how many read.
  std::shared_ptr<const int> readers_ = std::make_shared<const int>();
  Handle timer_;
};

}  // namespace kh::web
