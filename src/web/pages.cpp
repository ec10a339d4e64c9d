#include "web/pages.h"

#include "web/gzip.h"

#include <algorithm>

namespace kh::web {
namespace {

// Pages also change with time alone: a check goes stale.
constexpr Duration kKeepPage = 500ms;
constexpr std::size_t kMostPagesKept = 4;
constexpr int kRestPerDrawing = 3;
// Half of the server's connections, so that waiting readers cannot keep reports out.
constexpr std::size_t kMostWaitingReaders = 512;

// About a millisecond's work.
constexpr std::size_t kWorkloadsPerSlice = 1024;
constexpr Duration kBetweenSlices = 1ms;

std::pair<Response, LongPage> render(const std::shared_ptr<const khstate::Snapshot>& snapshot, const Pages::Draw& draw,
                                     Response response, bool gzip) {
  LazyText text = draw(*snapshot);
  if (!text.isWhole()) return {std::move(response), LongPage{.snapshot = snapshot, .text = std::move(text)}};
  response.body = std::make_shared<const std::string>(std::move(text.held()));
  return {gzip ? gzipped(std::move(response)) : std::move(response), LongPage()};
}

}  // namespace

void Pages::serve(const std::string& name, Recipe recipe, Respond respond) {
  const std::uint64_t revision = backend_.revision();
  if (const auto kept = drawn_.find(name); kept != drawn_.end() && kept->second.revision == revision) {
    answer(kept->second, respond);
    return;
  }
  if (waitingReaders_ >= kMostWaitingReaders) {
    respond(textResponse(503, "more than the limit of 512 readers wait for pages"));
    return;
  }
  ++waitingReaders_;
  if (drawing_ && drawing_->name == name && drawing_->revision == revision) {
    drawing_->readers.push_back(std::move(respond));
    return;
  }
  auto order = std::ranges::find(queue_, name, &Order::name);
  if (order == queue_.end()) order = queue_.insert(order, {.name = name, .recipe = std::move(recipe)});
  order->readers.push_back(std::move(respond));
  if (!work_) beginNext();
}

void Pages::answer(const Drawn& page, const Respond& respond) {
  Response response = page.response;
  if (page.longPage) response.trickle = longPages_.read(page.longPage);
  respond(std::move(response));
}

void Pages::beginNext() {
  work_ = {};
  if (queue_.empty()) return;
  Order& order = drawing_.emplace(std::move(queue_.front()));
  queue_.pop_front();
  drawn_.erase(order.name);
  // The longest name is a filtered page, which is the least likely to be asked for again.
  const auto nameLength = [](const auto& page) { return page.first.size(); };
  if (drawn_.size() >= kMostPagesKept) drawn_.erase(std::ranges::max_element(drawn_, {}, nameLength));

  order.began = loop_.mono();
  order.revision = backend_.revision();

  order.slices = backend_.beginSnapshot(order.recipe.filter);
  takeSlice();
}

void Pages::takeSlice() {
  std::optional<khstate::Snapshot> taken = drawing_->slices(kWorkloadsPerSlice);
  if (!taken) {
    work_ = loop_.after(kBetweenSlices, [this] { takeSlice(); });
    return;
  }
  const Recipe& recipe = drawing_->recipe;
  const Response head{.status = taken->ready ? 200 : recipe.unreadyStatus,
                      .contentType = recipe.contentType,
                      .headers = {{"vary", "accept-encoding"}}};
  const auto work = [snapshot = std::make_shared<const khstate::Snapshot>(std::move(*taken)), draw = recipe.prepare(),
                     head, gzip = recipe.gzip] { return render(snapshot, draw, head, gzip); };
  work_ = inBackground(loop_, work, [this](std::pair<Response, LongPage> drawn) {
    finish(std::move(drawn.first), std::move(drawn.second));
  });
}

void Pages::finish(Response response, LongPage page) {
  const Order order = std::move(*drawing_);
  drawing_.reset();
  waitingReaders_ -= order.readers.size();

  const bool isLong = page.snapshot != nullptr;
  const Drawn& drawn =
      drawn_[order.name] = {.response = std::move(response),
                            .longPage = isLong ? longPages_.adopt(std::move(page)) : nullptr,
                            .revision = order.revision,
                            .expiry = loop_.after(kKeepPage, [this, name = order.name] { drawn_.erase(name); })};
  work_ = loop_.after((loop_.mono() - order.began) * kRestPerDrawing, [this] { beginNext(); });
  for (const Respond& reader : order.readers) answer(drawn, reader);
}

}  // namespace kh::web
