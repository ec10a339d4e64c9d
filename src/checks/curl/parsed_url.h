#pragma once

#include <curl/curl.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/expected.h"

namespace kh::checks::curl {

/// An http or https URL as libcurl parsed it. The transfer is given this same parse, so what we decide about the host
/// holds for the host that is reached. No error repeats any of the text.
class ParsedUrl {
 public:
  static Expected<ParsedUrl> parse(std::string_view text);
  /// Where a redirect from here leads.
  [[nodiscard]] Expected<ParsedUrl> resolve(std::string_view reference) const;

  [[nodiscard]] bool tls() const { return part(CURLUPART_SCHEME) == "https"; }
  /// The host, in ASCII and in lower case. An IPv6 address is without its brackets.
  [[nodiscard]] std::string host() const;
  /// The scheme's default port, if the URL names none.
  [[nodiscard]] std::uint16_t port() const;
  [[nodiscard]] bool namesPort() const { return !part(CURLUPART_PORT).empty(); }
  [[nodiscard]] bool hasAccount() const { return !part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty(); }
  [[nodiscard]] bool hasPathOrQuery() const { return part(CURLUPART_PATH) != "/" || !part(CURLUPART_QUERY).empty(); }
  /// Scheme, host and port: the only parts that a message may show, as tokens sit in all the others.
  [[nodiscard]] std::string origin() const;
  /// The whole URL, with its password.
  [[nodiscard]] std::string whole() const { return part(CURLUPART_URL); }

  /// An absent part is empty, and an empty value removes one.
  [[nodiscard]] std::string part(CURLUPart which, unsigned flags = 0) const;
  [[nodiscard]] ParsedUrl with(CURLUPart which, const std::string& value) const;
  [[nodiscard]] CURLU* handle() const { return handle_.get(); }

 private:
  /// `from` is a URL that no one else holds, and the text replaces it or is resolved against it.
  static Expected<ParsedUrl> read(ParsedUrl from, std::string_view text, unsigned flags);
  [[nodiscard]] ParsedUrl clone() const;

  /// Copies share the handle, so it is never changed once it is read.
  std::shared_ptr<CURLU> handle_{curl_url(), curl_url_cleanup};
};

}  // namespace kh::checks::curl
