#include "web/pages.h"

#include <algorithm>

namespace kh::web {
namespace {

// Pages also change with time alone: a check goes stale.
constexpr Duration kKeepPage = 500ms;
constexpr std::size_t kMostPagesKept = 4;
constexpr int kRestPerDrawing = 3;
// Half of the server's connections, so that waiting readers cannot keep reports out.
constexpr std::size_t kMostWaitingReaders = 512;

}  // namespace

void Pages::serve(const std::string& name, std::function<Response()> draw, Respond respond) {
  if (const auto kept = drawn_.find(name); kept != drawn_.end() && kept->second.revision == revision_()) {
    respond(kept->second.response);
    return;
  }
  if (waitingReaders_ >= kMostWaitingReaders) {
    respond(textResponse(503, "more than the limit of 512 readers wait for pages"));
    return;
  }
  const auto [order, added] = orders_.try_emplace(name, Order{.draw = std::move(draw)});
  if (added) queue_.push_back(name);
  order->second.readers.push_back(std::move(respond));
  ++waitingReaders_;
  if (!rest_) drawNext();
}

void Pages::drawNext() {
  rest_ = {};
  if (queue_.empty()) return;
  const auto order = orders_.extract(queue_.front());
  const std::string& name = order.key();
  queue_.pop_front();
  waitingReaders_ -= order.mapped().readers.size();
  drawn_.erase(name);
  // The longest name is a filtered page, which is the least likely to be asked for again.
  const auto nameLength = [](const auto& page) { return page.first.size(); };
  if (drawn_.size() >= kMostPagesKept) drawn_.erase(std::ranges::max_element(drawn_, {}, nameLength));

  const MonoTime began = loop_.mono();
  const Response response = order.mapped().draw();
  drawn_[name] = {.response = response, .revision = revision_(), .expiry = loop_.after(kKeepPage, [this, name] {
                    drawn_.erase(name);
                  })};
  rest_ = loop_.after((loop_.mono() - began) * kRestPerDrawing, [this] { drawNext(); });
  for (const Respond& reader : order.mapped().readers) reader(response);
}

}  // namespace kh::web
