#include "http/server/http1.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/format/text.h"

namespace kh::http {
namespace {

namespace beast = boost::beast::http;
using ErrorCode = boost::beast::error_code;
using Text = boost::beast::string_view;

/// What a header costs in memory beyond its text.
constexpr std::size_t kHeaderOverheadBytes = 128;

class BeastReader final : public RequestReader, private beast::basic_parser<true> {
 public:
  BeastReader(std::size_t headerBytes, std::size_t bodyBytes) : headerLimit_(headerBytes), bodyLimit_(bodyBytes) {
    header_limit(static_cast<std::uint32_t>(headerBytes));
    body_limit(bodyBytes);
  }

  std::optional<Response> read(std::string& input) override {
    std::string_view rest = input;
    ErrorCode error;
    while (!error && !is_done() && !rest.empty()) error = is_header_done() ? readBody(rest) : readHead(rest);
    input.erase(0, input.size() - rest.size());
    if (!error || error == beast::error::need_more) return std::nullopt;
    if (error == beast::error::header_limit) {
      return textResponse(431, "the request's header is larger than the limit of " + formatSize(headerLimit_));
    }
    if (error == beast::error::body_limit) {
      return textResponse(413, "the request's body is larger than the limit of " + formatSize(bodyLimit_));
    }
    return textResponse(400, "the request is not valid HTTP/1.1: " + error.message());
  }

  [[nodiscard]] bool hasHead() const override { return is_header_done(); }
  [[nodiscard]] bool done() const override { return is_done(); }
  bool takeExpectation() override { return std::exchange(expectsContinue_, false); }

  [[nodiscard]] std::size_t heldBytes() const override {
    return headerBytes_ + (request_.headers.size() * kHeaderOverheadBytes) + request_.body.capacity();
  }

  [[nodiscard]] Framing framing() const override {
    return {.keepAlive = is_done() && keep_alive(), .headOnly = request_.method == "HEAD", .lacksChunks = oldVersion_};
  }

  Request take() override { return std::move(request_); }

 private:
  std::size_t parse(std::string_view& rest, std::size_t most, ErrorCode& error) {
    const std::size_t used = put(boost::asio::buffer(rest.data(), std::min(rest.size(), most)), error);
    rest.remove_prefix(used);
    return used;
  }

  /// Beast's limit counts anew for each piece, so the total is kept here.
  ErrorCode readHead(std::string_view& rest) {
    const std::size_t room = headerLimit_ - headerBytes_;
    const bool fillsRoom = rest.size() >= room;
    ErrorCode error;
    headerBytes_ += parse(rest, room, error);
    if (error == beast::error::need_more && fillsRoom) return beast::error::header_limit;
    if (error || !is_header_done()) return error;
    // Beast would take the body of any other encoding for the next request.
    if (request_.headers.contains("transfer-encoding") && !chunked()) return beast::error::bad_transfer_encoding;
    if (content_length().value_or(0) > bodyLimit_) return beast::error::body_limit;
    expectsContinue_ = !oldVersion_ && lowerCase(request_.header("expect")) == "100-continue";
    return {};
  }

  ErrorCode readBody(std::string_view& rest) {
    ErrorCode error;
    parse(rest, rest.size(), error);
    // Beast sets no limit to a chunk's size line or to the trailer.
    if (error == beast::error::need_more && rest.size() > headerLimit_) return beast::error::header_limit;
    return error;
  }

  void on_request_impl(beast::verb /*verb*/, Text method, Text target, int version, ErrorCode& /*error*/) override {
    request_.method.assign(method.data(), method.size());
    request_.target.assign(target.data(), target.size());
    oldVersion_ = version < 11;
  }

  void on_field_impl(beast::field /*field*/, Text name, Text value, ErrorCode& /*error*/) override {
    const bool trailer = is_header_done();
    if (trailer) return;
    const auto [header, first] = request_.headers.try_emplace(lowerCase({name.data(), name.size()}));
    header->second.append(first ? "" : ", ").append(value.data(), value.size());
  }

  std::size_t on_body_impl(Text body, ErrorCode& /*error*/) override {
    request_.body.append(body.data(), body.size());
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text body, ErrorCode& error) override {
    return on_body_impl(body, error);
  }

  void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/, ErrorCode& /*error*/) override {}
  void on_header_impl(ErrorCode& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, ErrorCode& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, ErrorCode& /*error*/) override {}
  void on_finish_impl(ErrorCode& /*error*/) override {}

  std::size_t headerLimit_;
  std::size_t bodyLimit_;
  std::size_t headerBytes_ = 0;
  Request request_;
  bool oldVersion_ = false;
  bool expectsContinue_ = false;
};

bool allowsBody(int status) {
  return status != 204 && status != 304;
}

void appendHeader(std::string& head, std::string_view name, std::string_view value) {
  const auto start = static_cast<std::ptrdiff_t>(head.size());
  head.append(name).append(": ").append(value);
  // A user's text in a value must not start a header of its own.
  const auto breaksLine = [](char letter) { return letter == '\r' || letter == '\n'; };
  std::replace_if(head.begin() + start, head.end(), breaksLine, ' ');
  head += "\r\n";
}

}  // namespace

std::unique_ptr<RequestReader> makeRequestReader(std::size_t headerBytes, std::size_t bodyBytes) {
  return std::make_unique<BeastReader>(headerBytes, bodyBytes);
}

bool sendsBody(const Response& response, Framing framing) {
  return response.body && !framing.headOnly && allowsBody(response.status);
}

std::string formatHead(const Response& response, Framing framing, WallTime now) {
  const Text reason = beast::obsolete_reason(static_cast<beast::status>(response.status));
  std::string head = "HTTP/1.1 " + std::to_string(response.status) + " ";
  head.append(reason.data(), reason.size()).append("\r\n");
  if (allowsBody(response.status)) {
    appendHeader(head, "Content-Type", response.contentType);
    // No browser may take users' text for a page or a script.
    appendHeader(head, "X-Content-Type-Options", "nosniff");
    if (!response.stream)
      appendHeader(head, "Content-Length", std::to_string(response.body ? response.body->size() : 0));
    if (response.stream && !framing.lacksChunks) appendHeader(head, "Transfer-Encoding", "chunked");
  }
  appendHeader(head, "Date", formatHttpDate(now));
  appendHeader(head, "Connection", framing.keepAlive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) appendHeader(head, name, value);
  return head + "\r\n";
}

std::string formatChunk(std::string_view piece, Framing framing) {
  if (framing.lacksChunks) return std::string(piece);
  std::array<char, 16> size{};
  const auto written = std::to_chars(size.begin(), size.end(), piece.size(), 16);
  return std::string(size.begin(), written.ptr).append("\r\n").append(piece).append("\r\n");
}

std::string formatSize(std::size_t bytes) {
  constexpr std::size_t kibi = 1024;
  if (bytes % (kibi * kibi) == 0) return std::to_string(bytes / (kibi * kibi)) + " MiB";
  if (bytes % kibi == 0) return std::to_string(bytes / kibi) + " KiB";
  return std::to_string(bytes) + " bytes";
}

}  // namespace kh::http
