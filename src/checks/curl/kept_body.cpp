#include "checks/curl/kept_body.h"

#include <zlib.h>

#include "checks/curl/text_search.h"

namespace kh::checks::curl {

void inflateKeptBody(const Request& request, Answer& answer) {
  constexpr int kAnyHeader = 32;
  const std::size_t limit = request.largestBodyMiB << 20U;
  std::string plain(limit + 1, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(answer.body.data()),
                  .avail_in = static_cast<uInt>(answer.body.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  const bool whole =
      inflateInit2(&stream, kAnyHeader + MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  plain.resize(stream.total_out);
  if (!whole) answer.failure = "the body is not the gzip that it claims to be";
  if (plain.size() > limit) answer.failure = request.describeLimit();

  TextSearch search(request.wantedText);
  search.setContentType(answer.contentType);
  search.take(plain);
  answer.foundText = search.finish();
  answer.bodyBytes = plain.size();
  answer.body = std::move(plain);
  answer.gzipped = false;
}

}  // namespace kh::checks::curl
