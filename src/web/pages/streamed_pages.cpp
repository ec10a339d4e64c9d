#include "web/pages/streamed_pages.h"

#include <algorithm>
#include <ranges>

namespace kh::web {
namespace {

constexpr std::size_t kMostHeldBytes = std::size_t{48} << 20U;
constexpr Duration kBetweenSheddings = 250ms;
// Each reader has one piece on its way, and the next one ready.
constexpr std::size_t kBytesOfAllPieces = std::size_t{4} << 20U;
constexpr std::size_t kSmallestPiece = std::size_t{4} << 10U;
constexpr std::size_t kLargestPiece = std::size_t{160} << 10U;

}  // namespace

std::shared_ptr<StreamedPage> StreamedPages::adopt(StreamedPage page) {
  auto shared = std::make_shared<StreamedPage>(std::move(page));
  pages_.push_back(shared);
  shedOldest();
  return shared;
}

void StreamedPages::shedOldest() {
  std::erase_if(pages_, [](const auto& page) { return page.expired(); });
  const auto heldBytes = [this] {
    std::size_t bytes = backend_.outlivedBytes();
    // The newest page is allowed its own size, whatever that is.
    for (const auto& weak : pages_ | std::views::take(pages_.size() - 1)) {
      const auto page = weak.lock();
      bytes += page->text.heldBytes() + (page->snapshot->rows.capacity() * sizeof(status::CheckStatus));
    }
    return bytes;
  };
  while (!pages_.empty() && heldBytes() > kMostHeldBytes) {
    // Moved out, as a string that is assigned to keeps its memory.
    const StreamedPage dropped = std::exchange(*pages_.front().lock(), StreamedPage());
    pages_.pop_front();
  }
  timer_ = pages_.empty() ? Handle() : loop_.after(kBetweenSheddings, [this] { shedOldest(); });
}

std::shared_ptr<http::StreamingBody> StreamedPages::read(const std::shared_ptr<StreamedPage>& page) {
  auto stream = std::make_shared<http::StreamingBody>();
  // The flow control is this body's alone, and is opened only by its owner.
  stream->flow->onOpen = [&body = *stream, page, readers = readers_, position = LazyText::Position()]() mutable {
    const std::size_t share = kBytesOfAllPieces / static_cast<std::size_t>(readers.use_count());
    body.cut = !page->snapshot;
    body.waiting = page->text.read(position, std::clamp(share, kSmallestPiece, kLargestPiece));
    body.ended = body.waiting.empty();
    body.flow->closed = true;
  };
  stream->flow->onOpen();
  return stream;
}

}  // namespace kh::web
