#include "kube/cache/listing.h"

#include <algorithm>

#include "kube/cache/splitters.h"

namespace kh::kube {
namespace {

// The API server allows itself a minute, and the page has then yet to arrive.
constexpr Duration kPageTimeout = 90s;
// A page arrives in one go, so a pause this long is a dead connection.
constexpr Duration kLongestPause = 15s;
constexpr Duration kBetweenPageAttempts = 1s;
// After this many retries the list fails with the server's message, which says more than a time-out would.
constexpr int kMostRetries = 30;

struct Listing {
  Api& api;
  Selection selection;
  std::function<void(JsonView)> onItem;
  std::function<void(const Reply&, Version)> done;
  LaterPages laterPages;
  /// Whether the page under way may be asked for again.
  bool repeatable = false;
  int retries = 0;
  int pageSize = 500;
  bool firstPageOnly = false;
  bool pageBegun = false;
  ItemSplitter splitter;
  Handle request;
  Handle pause;

  void fetch(const std::string& continuation) {
    splitter = {};
    pageBegun = false;
    repeatable = laterPages == LaterPages::Retried && !continuation.empty();
    const std::string paging = continuation.empty() ? "" : "&continue=" + percentEncode(continuation);
    const BodyStream body{.onOpen = [this] { receive({}); },
                          .onData = [this](std::string_view data) { receive(data); }};
    request =
        api.stream("list", selection.target("limit=" + std::to_string(pageSize) + paging), kPageTimeout, body,
                   [this, continuation](const Reply& reply) {
                     if (reply.tooLarge && !pageBegun && pageSize > 1) {
                       // The server sends a page as one chunk, and these objects are large.
                       pageSize /= 4;
                       pause = api.loop().after(0s, [this, continuation] { fetch(continuation); });
                     } else if (repeatable && reply.unavailable() && reply.status != 401 && ++retries <= kMostRetries) {
                       pause = api.loop().after(std::max(reply.retryAfter, kBetweenPageAttempts),
                                                [this, continuation] { fetch(continuation); });
                     } else {
                       endPage(reply);
                     }
                   });
  }

  void receive(std::string_view data) {
    pause = api.loop().after(kLongestPause, [this] { finish({.message = "the list stopped arriving"}); });
    const bool fits = splitter.feed(data, [this](std::string_view item) {
      repeatable = false;
      pageBegun = true;
      const JsonDocument object = parseObject(item);
      if (object.root().isObject()) onItem(object.root());
    });
    if (!fits) finish({.message = "the list holds an object that is too large"});
  }

  void endPage(const Reply& reply) {
    pause = {};
    const JsonDocument page(splitter.envelope());
    const std::string& continuation = page.root()["metadata"]["continue"].text();
    if (!reply.ok()) {
      finish(reply);
    } else if (!page.root()["metadata"]["resourceVersion"]) {
      finish({.message = "the answer is not a Kubernetes list; is this the address of an API server?"});
    } else if (continuation.empty() || firstPageOnly) {
      finish(reply, readVersion(page.root()));
    } else {
      fetch(continuation);
    }
  }

  void finish(const Reply& reply, Version version = 0) {
    request = {};
    pause = {};
    // `done` is moved out first, as the callback may drop this listing.
    std::exchange(done, nullptr)(reply, version);
  }
};

Handle start(Listing fresh) {
  const auto listing = std::make_shared<Listing>(std::move(fresh));
  listing->fetch({});
  return Handle([listing] { listing->request = {}; });
}

}  // namespace

Handle list(Api& api, Selection selection, std::function<void(JsonView)> onItem,
            std::function<void(const Reply&, Version)> done, LaterPages laterPages) {
  return start({.api = api,
                .selection = std::move(selection),
                .onItem = std::move(onItem),
                .done = std::move(done),
                .laterPages = laterPages});
}

Handle readCurrentVersion(Api& api, const Selection& selection, std::function<void(const Reply&, Version)> done) {
  return start({.api = api,
                .selection = {.resource = selection.resource, .ns = selection.ns},
                .onItem = [](JsonView /*object*/) {},
                .done = std::move(done),
                .laterPages = LaterPages::Fail,
                .pageSize = 1,
                .firstPageOnly = true});
}

}  // namespace kh::kube
