#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <vector>

#include "base/log.h"
#include "http/server/server.h"
#include "support/catch.h"
#include "support/loopback.h"
#include "support/scratch.h"

using namespace kh;
using namespace kh::testing;
using namespace kh::http;

namespace {

/// Serves pages that no socket's buffers can hold, to readers that take nothing.
struct StalledReaders {
  static constexpr std::size_t kPageBytes = std::size_t{8} << 20U;

  explicit StalledReaders(std::size_t budget) {
    const auto handler = [this](const http::Request& request, const http::Respond& respond) {
      const auto page =
          request.target == "/same" ? pages.back().lock() : std::make_shared<const std::string>(kPageBytes, 'x');
      pages.push_back(page);
      respond({.body = page});
    };
    server = valueOf(http::listen(loop, "127.0.0.1:0", handler, {.readResponse = 1h, .bufferedBytes = budget}));
  }
  void ask(const std::string& target) {
    readers.emplace_back(test::openSocket("127.0.0.1", server->port(), ::connect))
        .send("GET " + target + " HTTP/1.1\r\nConnection: close\r\n\r\n");
    test::runUntil(loop, [this] { return pages.size() == readers.size(); });
  }
  bool getsWholePage(test::Peer& reader) {
    test::runUntil(loop, [&] { return reader.closed(); });
    return reader.take().size() > kPageBytes;
  }

  AsioLoop loop;
  std::vector<std::weak_ptr<const std::string>> pages;
  std::unique_ptr<http::Server> server;
  std::deque<test::Peer> readers;
};

using test::Peer;

std::string get(const std::string& target) {
  return "GET " + target + " HTTP/1.1\r\nHost: test\r\n\r\n";
}

std::string post(const std::string& headers) {
  return "POST /report HTTP/1.1\r\n" + headers + "\r\n\r\n";
}

std::string chunked(const std::string& body) {
  return post("Transfer-Encoding: chunked") + body;
}

/// Echoes each request, but holds `/hold`, throws on `/throw` and sends 32 MiB for `/large`.
struct Site {
  explicit Site(const Limits& limits = {}, const std::string& address = "127.0.0.1:0") {
    const Handler handler = [this](const Request& request, const Respond& respond) {
      requests.push_back(request);
      if (request.target.starts_with("/throw")) throw std::runtime_error("out of cheese");
      if (request.target == "/hold") {
        held.push_back(respond);
      } else {
        respond(textResponse(200, request.target == "/large" ? std::string(32U << 20U, 'x')
                                                             : "<" + request.target + request.body + ">"));
      }
    };
    server = std::move(*listen(loop, address, handler, limits));
  }

  Peer& connect(const std::string& text, const std::string& host = "127.0.0.1") {
    Peer& peer = peers.emplace_back(test::openSocket(host, server->port(), ::connect));
    peer.send(text);
    return peer;
  }

  void until(const std::function<bool()>& condition) { test::runUntil(loop, condition); }

  std::string await(Peer& peer, const std::string& text) {
    until([&] { return peer.has(text); });
    return peer.take();
  }

  std::string awaitClose(Peer& peer) {
    until([&] { return peer.closed(); });
    return peer.take();
  }

  Peer& hold() {
    Peer& peer = connect(get("/hold"));
    until([&, before = held.size()] { return held.size() > before; });
    return peer;
  }

  AsioLoop loop;
  std::vector<Request> requests;
  std::vector<Respond> held;
  std::unique_ptr<Server> server;
  std::deque<Peer> peers;
};

void checkRefusal(const std::string& answer, int status, const std::string& reason) {
  CHECK_THAT(answer,
             mentions("HTTP/1.1 " + std::to_string(status)) && mentions(reason) && mentions("Connection: close"));
}

}  // namespace

TEST_CASE("past the byte budget the oldest stalled readers are closed, but four pages always stay") {
  const std::size_t budgetInPages = GENERATE(1, 5);
  StalledReaders site(budgetInPages * StalledReaders::kPageBytes);
  for (int count = 0; count < 6; ++count) site.ask("/new");
  const std::size_t closed = budgetInPages == 1 ? 2 : 1;
  test::runUntil(site.loop, [&] { return site.pages[closed - 1].expired(); });
  for (std::size_t index = 0; index < site.readers.size(); ++index) {
    CHECK(site.getsWholePage(site.readers[index]) == (index >= closed));
  }
}

TEST_CASE("stalled readers of one page count as one") {
  StalledReaders site(StalledReaders::kPageBytes);
  site.ask("/new");
  for (int count = 0; count < 5; ++count) site.ask("/same");
  for (test::Peer& reader : site.readers) CHECK(site.getsWholePage(reader));
}

TEST_CASE("the server hands over requests whole, on one connection") {
  Site site;
  Peer& peer =
      site.connect("PUT /a?b=%2F HTTP/1.1\r\nKH-Run-UUID: 1\r\nX: a\r\nx: b\r\nContent-Length: 2\r\n\r\nhi\r\n");
  CHECK_THAT(site.await(peer, "</a?b=%2Fhi>\n"), mentions("HTTP/1.1 200 OK\r\n") && mentions("Content-Length: 13\r\n"));
  CHECK(site.requests.at(0).method == "PUT");
  CHECK(site.requests.at(0).headers == Headers{{"kh-run-uuid", "1"}, {"x", "a, b"}, {"content-length", "2"}});

  for (const char byte : chunked("2\r\nab\r\n1;x=y\r\nc\r\n0\r\nForged: 1\r\n\r\n")) {
    peer.send({byte});
    site.await(site.connect(get("/turn")), "</turn>");
  }
  site.await(peer, "</reportabc>");
  CHECK(std::ranges::none_of(site.requests, [](const Request& each) { return each.headers.contains("forged"); }));

  peer.send(post("Expect: 100-Continue\r\nContent-Length: 1"));
  CHECK(site.await(peer, "\r\n\r\n") == "HTTP/1.1 100 Continue\r\n\r\n");
  peer.send("z" + get("/1") + get("/2"));
  const std::string answers = site.await(peer, "</2>");
  CHECK(answers.find("</reportz>") < answers.find("</1>"));
  CHECK(answers.find("</1>") < answers.find("</2>"));
}

TEST_CASE("the server honours HEAD, HTTP/1.0 and Connection: close") {
  Site site;
  const std::string head = site.awaitClose(site.connect("HEAD /x HTTP/1.1\r\nConnection: close\r\n\r\n"));
  CHECK_THAT(head, mentions("Content-Length: 5\r\n"));
  CHECK(head.ends_with("\r\n\r\n"));
  CHECK(site.awaitClose(site.connect("GET /old HTTP/1.0\r\n\r\n")).ends_with("</old>\n"));
  site.await(site.connect("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" + get("/again")), "</again>");
}

TEST_CASE("the server refuses what is too large or malformed, and says why") {
  Site site;
  const auto refuses = [&](const std::string& request, int status, const std::string& reason) {
    INFO(request.substr(0, 100));
    checkRefusal(site.awaitClose(site.connect(request)), status, reason);
  };
  const std::string mebibyte(1U << 20U, 'x');
  refuses(post("Expect: 100-continue\r\nContent-Length: 1048577"), 413, "1 MiB");
  refuses(post("Content-Length: 1000000000") + mebibyte + mebibyte, 413, "1 MiB");
  refuses(chunked("100000\r\n" + mebibyte + "\r\n1\r\nx\r\n0\r\n\r\n"), 413, "1 MiB");
  refuses(get("/" + mebibyte), 431, "16 KiB");
  refuses(post("A: " + mebibyte.substr(0, 9000) + "\r\nB: " + mebibyte.substr(0, 9000)), 431, "16 KiB");
  refuses(chunked("1;" + mebibyte), 431, "16 KiB");
  refuses(chunked("0\r\nTrailer: " + mebibyte), 431, "16 KiB");
  refuses(chunked("-1\r\nx\r\n0\r\n\r\n"), 400, "chunk");
  refuses(chunked("fffffffffffffffff\r\n"), 400, "chunk");
  refuses(post("Content-Length: -1"), 400, "Content-Length");
  refuses(post("Content-Length: 1\r\nContent-Length: 2"), 400, "Content-Length");
  refuses(post("Content-Length: 1\r\nTransfer-Encoding: chunked"), 400, "Transfer-Encoding");
  refuses(post("Transfer-Encoding: gzip"), 400, "Transfer-Encoding");
  refuses("\x16\x03\x01 hello", 400, "not valid HTTP");
  Peer& cutShort = site.connect(post("Content-Length: 5") + "ab");
  shutdown(cutShort.descriptor(), SHUT_WR);
  checkRefusal(site.awaitClose(cutShort), 400, "ended before");
  CHECK(site.requests.empty());

  site.await(site.connect(post("Content-Length: 1048576\r\nA: " + mebibyte.substr(0, 16000)) + mebibyte), "200 OK");
  CHECK(site.requests.at(0).body.size() == mebibyte.size());
}

TEST_CASE("the server has a deadline for each kind of waiting") {
  SECTION("a request") {
    Site site({.sendRequest = 30ms});
    const std::string sent = GENERATE(std::string(), std::string("GET / HT"), post("Content-Length: 9") + "a");
    checkRefusal(site.awaitClose(site.connect(sent)), 408, "limit of 30ms");
  }
  SECTION("the next request") {
    Site site({.idle = 40ms});
    checkRefusal(site.awaitClose(site.connect(get("/"))), 408, "idle for longer than the limit of 40ms");
  }
  SECTION("the handler") {
    Site site({.answer = 50ms});
    checkRefusal(site.awaitClose(site.hold()), 503, "limit of 50ms");
    site.held.at(0)(textResponse(200, "late"));
  }
  SECTION("a reader") {
    Site site({.readResponse = 30ms});
    Peer& peer = site.connect(get("/large"));
    site.until([&] { return !site.requests.empty(); });
    bool drained = false;
    site.server->drain([&] { drained = true; });
    site.until([&] { return drained; });
    CHECK(site.awaitClose(peer).size() < (32U << 20U));
  }
}

TEST_CASE("idle and slow connections never keep a request out") {
  Site site({.connections = 50, .sendRequest = 1h});
  Peer& handled = site.hold();
  Peer& oldest = site.connect("");
  for (int i = 0; i < 100; ++i) site.connect(i % 2 == 0 ? "" : "POST / HT");
  site.await(site.connect(get("/real")), "</real>");
  checkRefusal(site.awaitClose(oldest), 408, "limit of 50 connections");
  CHECK(std::ranges::count_if(site.peers, [](Peer& peer) { return !peer.closed(); }) == 50);
  site.held.at(0)(textResponse(200, "kept"));
  site.await(handled, "kept");
}

TEST_CASE("a newcomer is refused only when every connection is being handled") {
  Site site({.connections = 2});
  Peer& first = site.hold();
  site.hold();
  checkRefusal(site.awaitClose(site.connect(get("/"))), 503, "limit of 2 connections");
  site.held.at(0)(textResponse(200, "done"));
  site.await(first, "done");
  site.await(site.connect(get("/now")), "</now>");
}

TEST_CASE("the largest unfinished request is shed when they hold too much") {
  Site site({.bufferedBytes = 64U << 10U});
  Peer& announcesMuch = site.connect(post("Content-Length: 1000000"));
  Peer& small = site.connect(post("Content-Length: 2") + "a");
  checkRefusal(site.awaitClose(site.connect(post("Content-Length: 1000000") + std::string(100000, 'x'))), 503,
               "64 KiB");
  small.send("b");
  site.await(small, "</reportab>");
  CHECK(announcesMuch.pump().empty());
}

TEST_CASE("the server outlasts a lack of descriptors") {
  Site site({.sendRequest = 1h});
  const bool hasIdlePeer = GENERATE(true, false);
  if (hasIdlePeer) site.await(site.connect(get("/idle")), "</idle>");
  Peer& peer = site.connect(get("/real"));
  int warnings = 0;
  log::redirect([&](log::Level /*level*/, std::string_view /*line*/) { ++warnings; });
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  {
    const Handle restore([&] {
      setrlimit(RLIMIT_NOFILE, &before);
      log::redirect(nullptr);
    });
    const int lowestFree = fcntl(peer.descriptor(), F_DUPFD_CLOEXEC, 0);
    close(lowestFree);
    const rlimit exhausted{static_cast<rlim_t>(lowestFree), before.rlim_max};
    setrlimit(RLIMIT_NOFILE, &exhausted);
    site.until([&] { return warnings > 0 || peer.has("</real>"); });
  }
  site.await(peer, "</real>");
  CHECK(warnings == (hasIdlePeer ? 0 : 1));
}

TEST_CASE("an exception in the handler is a 500 and a log line") {
  Site site;
  std::string logged;
  log::redirect([&](log::Level /*level*/, std::string_view line) { logged += line; });
  const Handle restore([] { log::redirect(nullptr); });
  CHECK_THAT(site.await(site.connect(get("/throw?token=secret") + get("/next")), "</next>"), mentions("HTTP/1.1 500"));
  CHECK_THAT(logged, mentions("GET /throw") && mentions("out of cheese") && !mentions("secret"));
}

TEST_CASE("a response goes only to its own request, and adds no header by a line break") {
  Site site;
  Peer& peer = site.hold();
  peer.send(get("/hold"));
  site.held.at(0)({.status = 204, .headers = {{"x", "a\r\nforged: 1"}}});
  site.until([&] { return site.held.size() == 2; });
  site.held.at(0)(textResponse(200, "twice"));
  site.held.at(1)(textResponse(200, "second"));
  CHECK_THAT(site.await(peer, "second"), mentions("204 No Content") && !mentions("twice") && !mentions("\nforged"));
  Peer& abandoned = site.hold();
  site.server.reset();
  site.held.at(2)(textResponse(200, "too late"));
  CHECK(site.awaitClose(abandoned).empty());
}

TEST_CASE("timers run during a flood of pipelined requests") {
  Site site;
  std::string flood;
  for (int i = 0; i < 400; ++i) flood += get("/");
  site.connect(flood);
  std::size_t servedAtTimer = 0;
  Handle timer;
  const std::function<void()> look = [&] {
    servedAtTimer = site.requests.size();
    if (servedAtTimer == 0) timer = site.loop.after(0s, look);
  };
  look();
  site.until([&] { return servedAtTimer > 0; });
  CHECK(servedAtTimer < 50);
}

TEST_CASE("draining closes idle connections and finishes the others") {
  Site site;
  Peer& idle = site.connect(get("/idle"));
  site.await(idle, "</idle>");
  Peer& handled = site.hold();
  bool drained = false;
  site.server->drain([&] { drained = true; });
  CHECK(site.awaitClose(idle).empty());
  CHECK_THROWS(site.connect(""));
  CHECK_FALSE(drained);
  site.held.at(0)(textResponse(200, "last"));
  CHECK_THAT(site.awaitClose(handled), mentions("last") && mentions("Connection: close"));
  site.until([&] { return drained; });
}

TEST_CASE("an address with no host serves IPv4 and IPv6") {
  Site site({}, ":0");
  site.await(site.connect(get("/4")), "</4>");
  CHECK(site.requests.back().source == "127.0.0.1");
  if (!test::hasIpv6()) return;
  site.await(site.connect(get("/6"), "::1"), "</6>");
  CHECK(site.requests.back().source == "::1");
}

TEST_CASE("an unusable listening address is explained") {
  Site site({}, "localhost:0");
  const auto failure = [&](const std::string& address) { return listen(site.loop, address, nullptr).error(); };
  CHECK_THAT(failure("127.0.0.1:" + std::to_string(site.server->port())), mentions("already in use"));
  CHECK_THAT(failure("8080"), mentions("\"8080\"") && mentions("needs a port"));
  CHECK_THAT(failure(":65536"), mentions("0 to 65535"));
  CHECK_THAT(failure("::1:80"), mentions("brackets"));
}
