#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/async/handle.h"
#include "base/format/text.h"
#include "base/format/time.h"

namespace kh {

/// Header names are in lower case.
using Headers = StringMap;

struct HttpRequest {
  std::string method = "GET";
  /// Path and query, already escaped. The target is appended to the endpoint's own path.
  std::string target;
  Headers headers;
  std::string body;
  /// The time limit of the whole exchange, a streamed body included.
  Duration timeout = 10s;
};

struct HttpResponse {
  /// 0 unless a whole response arrived; `failure` then says why.
  int status = 0;
  Headers headers;
  std::string body;
  std::string failure;
  bool timedOut = false;
  /// The response's head, body or one of its chunks was over the size limit.
  bool tooLarge = false;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

/// Lets the receiver of a stream hold it back. The peer is then not read, beyond a small backlog.
struct FlowControl {
  bool closed = false;
  /// The stream sets this callback, to learn when it may read again.
  std::function<void()> onOpen;

  void open() {
    if (std::exchange(closed, false) && onOpen) onOpen();
  }
};

/// Receives the body of a 2xx response as it arrives. Any other status comes whole, in the HttpResponse.
struct BodyStream {
  std::function<void()> onOpen;
  /// No more is read from the peer until this callback has run, so a fast peer cannot fill memory.
  std::function<void(std::string_view)> onData;
  /// Null if the receiver never holds the stream back.
  std::shared_ptr<FlowControl> flow;
};

using OnResponse = std::function<void(const HttpResponse&)>;

/// Requests to one server. Callbacks run on the loop, never before the call returns. Redirects are not followed.
/// A request that got no response may still have been carried out, even twice.
class HttpClient : public Immovable {
 public:
  virtual Handle send(HttpRequest request, OnResponse done) = 0;
  virtual Handle stream(HttpRequest request, BodyStream body, OnResponse done) = 0;
  /// Later requests use new connections. Call this when one connection proved dead, as others may be too.
  virtual void dropIdleConnections() = 0;
};

struct Endpoint {
  /// `http[s]://host[:port][/path]`; an IPv6 address is in brackets.
  std::string url;
  /// The only CA certificates to trust. If this is empty, the system's CAs are trusted.
  std::string caPem;
  std::string clientCertificatePem;
  std::string clientKeyPem;
  /// The name to verify, where it is not the URL's host.
  std::string tlsServerName;
  bool skipTlsVerification = false;
  std::string proxyUrl;
  /// For requests that must not be repeated and whose answer is their status, such as a webhook's. Each is sent once,
  /// on a connection of its own, and only the start of the answer's body is kept. There are no streams.
  bool oneRequestPerConnection = false;
};

using HttpClientFactory = std::function<std::unique_ptr<HttpClient>(const Endpoint&)>;

}  // namespace kh
