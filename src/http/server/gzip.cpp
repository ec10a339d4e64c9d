#include "http/server/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "base/format/text.h"

namespace kh::http {

bool acceptsGzip(const Request& request) {
  for (const std::string& choice : splitList(lowerCase(request.header("accept-encoding")))) {
    const std::vector<std::string> parts = splitList(choice, ';');
    if (parts.empty() || parts[0] != "gzip") continue;
    // A weight of 0 is a refusal.
    return parts.size() == 1 || parts[1].find_first_of("123456789") != std::string::npos;
  }
  return false;
}

Response gzipped(Response response) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  // The pages repeat themselves so much that the fastest level gets nearly all there is to gain.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
    return response;
  const Handle release([&stream] { deflateEnd(&stream); });
  stream.next_in = reinterpret_cast<const Bytef*>(response.body->data());
  stream.avail_in = static_cast<uInt>(response.body->size());
  std::string packed;
  std::array<Bytef, 16384> piece{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = piece.data();
    stream.avail_out = piece.size();
    status = deflate(&stream, Z_FINISH);
    if (status < Z_OK) return response;
    packed.append(piece.begin(), piece.end() - stream.avail_out);
  }
  response.body = std::make_shared<const std::string>(std::move(packed));
  response.headers["content-encoding"] = "gzip";
  return response;
}

}  // namespace kh::http
