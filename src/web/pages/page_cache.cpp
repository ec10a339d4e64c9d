#include "web/pages/page_cache.h"

#include <algorithm>

#include "http/server/gzip.h"

namespace kh::web {
namespace {

// Pages also change with time alone: a check goes stale.
constexpr Duration kKeepPage = 500ms;
constexpr std::size_t kMostPagesKept = 4;
// A larger page is kept only until the next drawing begins.
constexpr std::size_t kLargestPageKept = std::size_t{4} << 20U;
// After a drawing, the next one waits this many times as long as it took.
constexpr int kRestPerDrawing = 3;
// Half of the server's connections, so that waiting readers cannot keep reports out.
constexpr std::size_t kMostWaitingReaders = 512;

}  // namespace

void PageCache::serve(const std::string& name, Spec spec, http::Respond respond) {
  const std::uint64_t revision = backend_.revision();
  if (const auto kept = drawn_.find(name); kept != drawn_.end() && kept->second.revision == revision) {
    respond(kept->second.response);
    return;
  }
  if (waitingReaders_ >= kMostWaitingReaders) {
    respond(http::textResponse(503, "more than the limit of 512 readers wait for pages"));
    return;
  }
  ++waitingReaders_;
  if (drawing_ && drawing_->name == name && drawing_->revision == revision) {
    drawing_->readers.push_back(std::move(respond));
    return;
  }
  auto drawing = std::ranges::find(queue_, name, &Drawing::name);
  if (drawing == queue_.end()) drawing = queue_.insert(drawing, {.name = name, .spec = std::move(spec)});
  drawing->readers.push_back(std::move(respond));
  if (!work_) beginNext();
}

void PageCache::makeRoom() {
  std::erase_if(drawn_, [](const auto& page) { return page.second.response.body->size() > kLargestPageKept; });
  // The longest name is a filtered page, which is the least likely to be asked for again.
  const auto nameLength = [](const auto& page) { return page.first.size(); };
  if (drawn_.size() >= kMostPagesKept) drawn_.erase(std::ranges::max_element(drawn_, {}, nameLength));
}

void PageCache::beginNext() {
  work_ = {};
  if (queue_.empty()) return;
  Drawing& drawing = drawing_.emplace(std::move(queue_.front()));
  queue_.pop_front();
  drawn_.erase(drawing.name);
  makeRoom();
  drawing.began = loop_.mono();
  drawing.revision = backend_.revision();
  const Spec& spec = drawing.spec;
  const auto snapshot = std::make_shared<const status::Snapshot>(backend_.snapshot(spec.filter));
  const http::Response head{.status = spec.code(*snapshot),
                            .contentType = spec.contentType,
                            .headers = {{"vary", "accept-encoding"}, {"cache-control", "no-store"}}};
  const auto work = [snapshot, draw = spec.prepare(), head, gzip = spec.gzip] {
    http::Response response = head;
    response.body = std::make_shared<const std::string>(draw(*snapshot));
    return gzip ? http::gzipped(std::move(response)) : response;
  };
  work_ = inBackground(loop_, work, [this](http::Response response) { finish(std::move(response)); });
}

void PageCache::finish(http::Response response) {
  const Drawing drawing = std::move(*drawing_);
  drawing_.reset();
  waitingReaders_ -= drawing.readers.size();

  const Drawn& drawn =
      drawn_[drawing.name] = {.response = std::move(response),
                              .revision = drawing.revision,
                              .expiry = loop_.after(kKeepPage, [this, name = drawing.name] { drawn_.erase(name); })};
  work_ = loop_.after((loop_.mono() - drawing.began) * kRestPerDrawing, [this] { beginNext(); });
  for (const http::Respond& reader : drawing.readers) reader(drawn.response);
}

}  // namespace kh::web
