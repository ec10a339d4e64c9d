#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/format/time.h"
#include "http/server/handler.h"

/// HTTP/1.1 as bytes, with no I/O.
namespace kh::http {

/// What a request says about the form of its response.
struct Framing {
  bool keepAlive = false;
  bool headOnly = false;
  /// Set if the peer speaks HTTP/1.0, so only closing can end a body of unknown length.
  bool lacksChunks = false;
};

/// Reads one request, piece by piece. It holds only what has arrived, whatever length was announced.
class RequestReader : public Immovable {
 public:
  /// Removes from the input what it has used. Returns the refusal, if the request is malformed or too large.
  virtual std::optional<Response> read(std::string& input) = 0;
  [[nodiscard]] virtual bool hasHead() const = 0;
  [[nodiscard]] virtual bool done() const = 0;
  /// True once, when the peer is waiting for `100 Continue`.
  virtual bool takeExpectation() = 0;
  [[nodiscard]] virtual std::size_t heldBytes() const = 0;
  [[nodiscard]] virtual Framing framing() const = 0;
  virtual Request take() = 0;
};

std::unique_ptr<RequestReader> makeRequestReader(std::size_t headerBytes, std::size_t bodyBytes);

/// Whether the response's body follows its head.
bool sendsBody(const Response& response, Framing framing);
/// The status line and the headers.
std::string formatHead(const Response& response, Framing framing, WallTime now);
/// A piece of a body of unknown length. An empty piece ends it.
std::string formatChunk(std::string_view piece, Framing framing);
/// Formats a size as `1 MiB`, `16 KiB` or `100 bytes`.
std::string formatSize(std::size_t bytes);

}  // namespace kh::http
