#include "checks/curl/transfers.h"

#include <future>
#include <list>
#include <map>
#include <thread>

#include "base/async/blocking_steps.h"
#include "checks/curl/hop.h"
#include "checks/curl/redirect.h"
#include "http/client/proxy.h"

namespace kh::checks::curl {
namespace {

constexpr int kMostRedirects = 10;
// Few at a time, so that none is timed while it waits for our own CPU, and little memory is held. One that is older
// waits for the network, and does not count.
constexpr std::ptrdiff_t kMostYoung = 8;
constexpr Duration kYouth = 25ms;
constexpr Duration kBetweenLooksAtLookups = 2ms;

MonoTime now() {
  return std::chrono::steady_clock::now();
}

/// A request, through all its hops.
struct Fetch {
  Request request;
  CookieJar cookies;
  std::function<void(Answer)> done;
  Tally earlierHops;
  int redirects = 0;
  MonoTime began;
  std::unique_ptr<Hop> hop;
  Handle membership;

  void finish(Answer answer) {
    earlierHops.add(answer.tally);
    answer.tally = earlierHops;
    done(std::move(answer));
  }
};

struct PendingLookup {
  std::future<Lookup> result;
  MonoTime began;
  Duration timeout;
  std::function<void(const Lookup&)> done;
};

}  // namespace

struct Transfers::Parts {
  void beginHop(Fetch fetch) {
    const Request& request = fetch.request;
    const Expected<std::string> proxy = request.usesProxy && request.depth == Depth::Http
                                            ? chooseProxy(request.link.server, "", processEnvironment())
                                            : std::string();
    if (!proxy) {
      fetch.finish({.failure = proxy.error()});
      return;
    }
    fetch.hop =
        std::make_unique<Hop>(request, request.timeout - fetch.earlierHops.total, *proxy, fetch.cookies, authorities);
    fetch.began = now();
    CURL* handle = fetch.hop->handle();
    curl_multi_add_handle(multi.get(), handle);
    fetch.membership = Handle([this, handle] { curl_multi_remove_handle(multi.get(), handle); });
    fetches.emplace(handle, std::move(fetch));
  }

  void endHop(CURL* handle, CURLcode result) {
    Fetch fetch = std::move(fetches.extract(handle).mapped());
    Answer answer = fetch.hop->finish(result);
    const int status = answer.tally.status;
    const bool redirects =
        answer.failure.empty() && status / 100 == 3 && fetch.request.follows && fetch.request.follows(status);
    const std::string location = redirects ? fetch.hop->location() : "";
    fetch.membership = {};
    fetch.hop.reset();
    if (!location.empty()) {
      Expected<Request> next = redirected(fetch.request, status, location);
      if (next && fetch.redirects++ < kMostRedirects) {
        fetch.request = std::move(*next);
        fetch.earlierHops.add(answer.tally);
        beginHop(std::move(fetch));
        return;
      }
      answer.failure = next ? "it redirects more than " + std::to_string(kMostRedirects) + " times" : next.error();
    }
    if (!answer.failure.empty() && location.empty() && fetch.redirects > 0) answer.failure += ", after a redirect";
    fetch.finish(std::move(answer));
  }

  /// True if any has ended.
  bool advance() {
    int count = 0;
    bool ended = false;
    curl_multi_perform(multi.get(), &count);
    while (const CURLMsg* message = curl_multi_info_read(multi.get(), &count)) {
      endHop(message->easy_handle, message->data.result);
      ended = true;
    }
    lookups.remove_if([&ended](PendingLookup& lookup) {
      if (lookup.result.wait_for(0s) == std::future_status::ready) {
        lookup.done(lookup.result.get());
      } else if (now() - lookup.began >= lookup.timeout) {
        lookup.done({.failure = "no answer within " + formatDuration(lookup.timeout), .took = lookup.timeout});
      } else {
        return false;
      }
      return ended = true;
    });
    return ended;
  }

  void beginDueJobs() {
    const MonoTime time = now();
    std::ptrdiff_t young = 0;
    for (const auto& [handle, fetch] : fetches) young += time - fetch.began < kYouth ? 1 : 0;
    for (const PendingLookup& lookup : lookups) young += time - lookup.began < kYouth ? 1 : 0;
    for (; young < kMostYoung && !jobs.empty() && jobs.begin()->first <= time; ++young)
      jobs.extract(jobs.begin()).mapped()();
  }

  [[nodiscard]] bool idle() const { return jobs.empty() && fetches.empty() && lookups.empty(); }

  void wait() const {
    Duration time = std::min<Duration>(end - now(), 1s);
    if (!jobs.empty()) time = std::min(time, std::max(jobs.begin()->first - now(), kYouth / 5));
    if (!lookups.empty()) time = std::min(time, kBetweenLooksAtLookups);
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(std::max<Duration>(time, 0s));
    curl_multi_poll(multi.get(), nullptr, 0, static_cast<int>(milliseconds.count()), nullptr);
  }

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(), curl_multi_cleanup};
  Authorities authorities;
  MonoTime end = MonoTime::max();
  std::multimap<MonoTime, std::function<void()>> jobs;
  std::map<CURL*, Fetch> fetches;
  std::list<PendingLookup> lookups;
};

CookieJar makeCookieJar() {
  CookieJar jar(curl_share_init(), curl_share_cleanup);
  curl_share_setopt(jar.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE);
  return jar;
}

Transfers::Transfers() {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  parts_ = std::make_shared<Parts>();
}

void Transfers::limit(Duration time) {
  parts_->end = now() + time;
}

Authorities& Transfers::authorities() {
  return parts_->authorities;
}

void Transfers::schedule(std::function<void()> job, Duration delay) {
  parts_->jobs.emplace(now() + delay, std::move(job));
}

void Transfers::fetch(Request request, CookieJar cookies, std::function<void(Answer)> done) {
  parts_->beginHop({.request = std::move(request), .cookies = std::move(cookies), .done = std::move(done)});
}

void Transfers::lookUp(const std::string& name, Duration timeout, std::function<void(const Lookup&)> done) {
  std::packaged_task<Lookup(const std::string&)> task(askSystemResolver);
  parts_->lookups.push_back({.result = task.get_future(), .began = now(), .timeout = timeout, .done = std::move(done)});
  std::thread(std::move(task), name).detach();
}

bool Transfers::run() {
  Parts& parts = *parts_;
  while (!parts.idle() && now() < parts.end) {
    parts.beginDueJobs();
    if (!parts.advance() && !parts.idle()) parts.wait();
  }
  const bool finished = parts.idle();
  parts.jobs.clear();
  parts.fetches.clear();
  parts.lookups.clear();
  return finished;
}

Answer Transfers::await(const std::string& activity, Request request) {
  Answer answer;
  fetch(std::move(request), makeCookieJar(), [&answer](Answer given) { answer = std::move(given); });
  if (!run()) throw Interruption("timed out", activity);
  return answer;
}

void Transfers::sleep(const std::string& activity, Duration time) {
  schedule([] {}, time);
  if (!run()) throw Interruption("timed out", activity);
}

}  // namespace kh::checks::curl
