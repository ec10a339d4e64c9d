#include <netinet/tcp.h>

#include <deque>
#include <optional>

#include "http/client/rest_client.h"
#include "support/catch.h"
#include "support/certificates.h"
#include "support/loopback.h"

using namespace kh;

namespace {

constexpr const char* kTaken = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

/// One POST, and a receiver or proxy whose every byte the test writes.
struct Posting : Immovable {
  Posting() { listen(listener.descriptor(), 8); }

  void serveTls() {
    tls.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    SSL_CTX_use_certificate(tls.get(), identity.certificate.get());
    SSL_CTX_use_PrivateKey(tls.get(), identity.key.get());
  }

  void post(Endpoint endpoint, Duration timeout = 1h) {
    endpoint.oneRequestPerConnection = true;
    call = makeRestClient(loop, endpoint)
               ->send({.method = "POST", .target = "/hook?a=%2F", .body = "{message}", .timeout = timeout},
                      [this](const HttpResponse& result) { response = result; });
  }

  void postDirectly(bool secure) {
    if (secure) serveTls();
    post({.url = (secure ? "https://" : "http://") + address, .caPem = identity.certificatePem});
  }

  void pump() {
    if (const int accepted = accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC); accepted >= 0) {
      peers.emplace_back(accepted);
      if (tls) peers.back().acceptTls(tls.get());
    }
    for (test::Peer& peer : peers) peer.pump();
  }

  test::Peer& answer(const std::string& text, std::string_view ending = "{message}") {
    test::runUntil(loop, [&] {
      pump();
      if (response) FAIL("the request ended early: " << response->failure);
      return !peers.empty() && peers.front().has(ending);
    });
    seen = peers.front().take();
    peers.front().send(text);
    return peers.front();
  }

  HttpResponse result() {
    test::runUntil(loop, [&] {
      pump();
      return response.has_value();
    });
    CHECK(peers.size() <= 1);
    return response.value_or(HttpResponse{});
  }

  AsioLoop loop;
  test::Identity identity{"IP:127.0.0.1,DNS:chat.test"};
  test::Peer listener{test::openSocket("127.0.0.1", 0, bind)};
  std::string address = "127.0.0.1:" + std::to_string(test::portOf(listener.descriptor(), getsockname));
  std::shared_ptr<SSL_CTX> tls;
  std::deque<test::Peer> peers;
  std::string seen;
  std::optional<HttpResponse> response;
  Handle call;
};

}  // namespace

TEST_CASE("a single request: the final status is the answer, however the connection ends") {
  const auto [text, status, body] = GENERATE(table<std::string, int, std::string>({
      {kTaken, 200, "ok"},
      {std::string("HTTP/1.1 100 Continue\r\n\r\n") + kTaken, 200, "ok"},
      {std::string("HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n") + kTaken, 200,
       "ok"},
      {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 500 Oops\r\nContent-Length: 4\r\n\r\nfull", 500, "full"},
      {"HTTP/1.1 100 Continue\r\n\r\n", 0, ""},
      {"HTTP/1.1 101 Switching Protocols\r\n\r\n", 101, ""},
      {"HTTP/1.0 200 OK\r\n\r\nuntil the end", 200, "until the end"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\ncut", 200, "cut"},
      {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\nnonsense\r\n", 200, "ok"},
      {"HTTP/1.1 200 OK\r\nContent-Le", 200, ""},
      {"HTTP/1.1 200 OK\r\nno header\r\n\r\n", 200, ""},
      {"HTTP/1.1 200 OK\r\nCookie: " + std::string(40000, 'x') + "\r\n\r\n", 200, ""},
      {"HTTP/1.1 200\r\nContent-Length: 2\r\n\r\nok", 200, "ok"},
      {"HTTP/1.1 204 No Content\n\n", 204, ""},
      {"HTTP/1.1 302 Found\r\nLocation: /other\r\n\r\n", 302, ""},
      {"HTTP/1.1 410 Gone\r\nTransfer-Encoding: chunked\r\n\r\n3\r\narc\r\n5\r\nhived\r\n0\r\n\r\n", 410, "archived"},
      {"220 mail.test ESMTP\r\n", 0, ""},
      {"", 0, ""},
  }));
  const bool secure = GENERATE(false, true);
  const int resets = GENERATE(0, 1);
  CAPTURE(text.substr(0, 100), secure, resets);
  Posting posting;
  posting.postDirectly(secure);
  test::Peer& peer = posting.answer("");
  // A reset discards what the kernel has yet to send.
  const int on = 1;
  setsockopt(peer.descriptor(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const linger ending{.l_onoff = resets, .l_linger = 0};
  setsockopt(peer.descriptor(), SOL_SOCKET, SO_LINGER, &ending, sizeof ending);
  peer.send(text);
  peer.hangUp();

  const HttpResponse response = posting.result();
  CHECK(response.status == status);
  CHECK(response.body == body);
  CHECK(response.failure.empty() == (status != 0));
}

TEST_CASE("a single request: an answer may arrive byte by byte") {
  Posting posting;
  posting.postDirectly(false);
  test::Peer& peer = posting.answer("");
  const int on = 1;
  setsockopt(peer.descriptor(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  for (const char byte : std::string("HTTP/1.1 103 Hints\r\nA: b\r\n\r\nHTTP/1.1 429 Wait\r\n")) {
    peer.send({byte});
    const Handle turn = posting.loop.after(0s, [&] { posting.loop.stop(); });
    posting.loop.run();
  }
  peer.send("Retry-After: 7\r\nContent-Length: 0\r\n\r\n");
  CHECK(posting.result().status == 429);
  CHECK(posting.result().headers == Headers{{"content-length", "0"}, {"retry-after", "7"}});
}

TEST_CASE("a single request: an answer that never ends is cut") {
  Posting posting;
  SECTION("an endless body") {
    posting.postDirectly(false);
    posting.answer("HTTP/1.1 200 OK\r\n\r\n" + std::string(100000, 'x'));
    CHECK(posting.result().status == 200);
    CHECK(posting.result().body == std::string(4096, 'x'));
  }
  SECTION("a body that stalls, for longer than the wait for it or than the time limit") {
    posting.post({.url = "http://" + posting.address}, GENERATE(Duration(1h), Duration(900ms)));
    posting.answer("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf");
    CHECK(posting.result().status == 200);
    CHECK(posting.result().body == "half");
  }
  SECTION("endless interim responses") {
    posting.postDirectly(false);
    test::Peer& peer = posting.answer("");
    for (int count = 0; count < 2000; ++count) peer.send("HTTP/1.1 102 Processing\r\n\r\n");
    CHECK_THAT(posting.result().failure, mentions("not valid HTTP"));
  }
  SECTION("silence") {
    posting.post({.url = "http://" + posting.address}, 50ms);
    CHECK(posting.result().timedOut);
  }
}

TEST_CASE("a single request: dropping the handle closes the connection") {
  Posting posting;
  posting.postDirectly(true);
  test::Peer& peer = posting.answer("");
  posting.call = {};
  test::runUntil(posting.loop, [&] { return peer.closed(); });
  CHECK_FALSE(posting.response);
}

TEST_CASE("a single request: nothing is sent to a server that cannot be verified") {
  Posting posting;
  posting.serveTls();
  SECTION("an unknown CA") {
    posting.post({.url = "https://" + posting.address});
    CHECK_THAT(posting.result().failure, mentions("certificate is not trusted"));
  }
  SECTION("another name") {
    posting.post({.url = "https://" + posting.address, .caPem = posting.identity.certificatePem, .tlsServerName = "b"});
    CHECK_THAT(posting.result().failure, mentions("not valid for the name \"b\""));
  }
  CHECK(posting.peers.at(0).pump().empty());
}

TEST_CASE("a single request: a closed port is named") {
  Posting posting;
  shutdown(posting.listener.descriptor(), SHUT_RDWR);
  posting.postDirectly(false);
  CHECK(posting.result().failure == "cannot connect to " + posting.address + ": connection refused");
}

TEST_CASE("a single request: a proxy gets the whole http:// URL and its password") {
  Posting posting;
  posting.post({.url = "http://you:secret@chat.test:81", .proxyUrl = "http://me:pw@" + posting.address});
  posting.answer(std::string("HTTP/1.1 100 Continue\r\n\r\n") + kTaken);
  CHECK(posting.result().status == 200);
  CHECK(
      posting.seen ==
      "POST http://chat.test:81/hook?a=%2F HTTP/1.1\r\nHost: chat.test:81\r\nAuthorization: Basic eW91OnNlY3JldA==\r\n"
      "Proxy-Authorization: Basic bWU6cHc=\r\nconnection: close\r\ncontent-length: 9\r\nuser-agent: kuberhealthy\r\n"
      "\r\n{message}");
}

TEST_CASE("a single request: a proxy is asked for a tunnel to an https:// URL") {
  Posting posting;
  const auto askForTunnel = [&](const std::string& host, const std::string& reply) {
    posting.post({.url = "https://" + host,
                  .caPem = posting.identity.certificatePem,
                  .proxyUrl = "http://me:pw@" + posting.address});
    posting.answer(reply, "\r\n\r\n");
    posting.serveTls();
  };
  SECTION("which it opens") {
    askForTunnel("chat.test", "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 Established\r\nContent-Length: 5\r\n\r\n");
    CHECK(posting.seen ==
          "CONNECT chat.test:443 HTTP/1.1\r\nHost: chat.test:443\r\nProxy-Authorization: Basic bWU6cHc=\r\n\r\n");
    posting.peers.at(0).acceptTls(posting.tls.get());
    const test::Peer& tunnel = posting.answer(kTaken);
    CHECK(posting.result().body == "ok");
    CHECK_THAT(posting.seen, mentions("POST /hook?a=%2F HTTP/1.1\r\nHost: chat.test\r\n") && !mentions("bWU6cHc="));
    CHECK(std::string(SSL_get_servername(tunnel.tls(), TLSEXT_NAMETYPE_host_name)) == "chat.test");
  }
  SECTION("which leads to another server") {
    askForTunnel("other.test", "HTTP/1.1 200 OK\r\n\r\n");
    posting.peers.at(0).acceptTls(posting.tls.get());
    CHECK_THAT(posting.result().failure, mentions("not valid for the name \"other.test\""));
  }
  SECTION("which it refuses") {
    askForTunnel("chat.test", "HTTP/1.1 407 Who\r\n\r\n");
    CHECK_THAT(posting.result().failure, mentions("refused the tunnel with status 407"));
  }
  SECTION("and its own 200 is not the receiver's") {
    askForTunnel("chat.test", GENERATE("HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\n\r\n"));
    posting.peers.at(0).hangUp();
    CHECK(posting.result().status == 0);
  }
}
