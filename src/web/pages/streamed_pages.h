#pragma once

#include <deque>
#include <memory>

#include "base/async/loop.h"
#include "base/format/lazy_text.h"
#include "http/server/handler.h"
#include "web/backend.h"

namespace kh::web {

/// A page that is written piece by piece, from the snapshot that it was drawn of.
struct StreamedPage {
  std::shared_ptr<const status::Snapshot> snapshot;
  LazyText text;
};

/// Bounds what long pages and their readers hold. Past that, the readers of the oldest page are cut off.
class StreamedPages : public Immovable {
 public:
  StreamedPages(Loop& loop, const Backend& backend) : loop_(loop), backend_(backend) {}

  std::shared_ptr<StreamedPage> adopt(StreamedPage page);
  /// The body for one more reader.
  std::shared_ptr<http::StreamingBody> read(const std::shared_ptr<StreamedPage>& page);

 private:
  void shedOldest();

  Loop& loop_;
  const Backend& backend_;
  /// Oldest first.
  std::deque<std::weak_ptr<StreamedPage>> pages_;
  /// Its use count tells how many read.
  std::shared_ptr<const int> readers_ = std::make_shared<const int>();
  Handle timer_;
};

}  // namespace kh::web
