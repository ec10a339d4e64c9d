#include "checks/curl/parsed_url.h"

#include <glib.h>

#include "base/format/text.h"

namespace kh::checks::curl {
namespace {

constexpr const char* kNotHttp = "it must start with http:// or https://";

}  // namespace

Expected<ParsedUrl> ParsedUrl::parse(std::string_view text) {
  if (!lowerCase(text).starts_with("http://") && !lowerCase(text).starts_with("https://")) return Error{kNotHttp};
  const std::size_t start = text.find("//") + 2;
  const std::string_view authority = text.substr(start, text.find_first_of("/?#", start) - start);
  // libcurl would take the path's first word for the host.
  if (authority.empty()) return Error{"it names no host"};
  std::string escaped(text);
  // People leave an `@` in a password unescaped, as Go allows. libcurl would end the password there.
  if (const std::size_t end = authority.rfind('@'); end != std::string_view::npos)
    escaped.replace(start, end, percentEncode(authority.substr(0, end), "%:"));
  return read({}, escaped, CURLU_PATH_AS_IS);
}

Expected<ParsedUrl> ParsedUrl::resolve(std::string_view reference) const {
  return read(clone(), reference, 0);
}

Expected<ParsedUrl> ParsedUrl::read(ParsedUrl from, std::string_view text, unsigned flags) {
  // Delimiters and escapes stay as they were written, as a server may check a signature over them.
  const std::string sendable = percentEncode(text, "%/?#[]:@!$&'()*+,;=");
  CURLUcode code = curl_url_set(from.handle(), CURLUPART_URL, sendable.c_str(), flags);
  if (const std::string name = from.part(CURLUPART_HOST); code == CURLUE_OK && g_str_is_ascii(name.c_str()) == FALSE) {
    // libcurl's own conversion depends on the locale, and a pod has none.
    const g_autofree char* ascii = g_hostname_to_ascii(name.c_str());
    code = ascii != nullptr ? curl_url_set(from.handle(), CURLUPART_HOST, ascii, 0) : CURLUE_BAD_HOSTNAME;
  }
  // libcurl's texts for these codes quote nothing of the URL.
  if (code != CURLUE_OK) return Error{curl_url_strerror(code)};
  if (!from.tls() && from.part(CURLUPART_SCHEME) != "http") return Error{kNotHttp};
  if (from.port() == 0) return Error{"its port must not be 0"};
  curl_url_set(from.handle(), CURLUPART_FRAGMENT, nullptr, 0);
  return from;
}

std::string ParsedUrl::host() const {
  const std::string name = lowerCase(part(CURLUPART_HOST));
  return name.starts_with('[') ? name.substr(1, name.size() - 2) : name;
}

std::uint16_t ParsedUrl::port() const {
  return static_cast<std::uint16_t>(parseInteger(part(CURLUPART_PORT, CURLU_DEFAULT_PORT)).value_or(0));
}

std::string ParsedUrl::origin() const {
  return part(CURLUPART_SCHEME) + "://" + part(CURLUPART_HOST) + (namesPort() ? ":" + part(CURLUPART_PORT) : "");
}

std::string ParsedUrl::part(CURLUPart which, unsigned flags) const {
  char* text = nullptr;
  if (curl_url_get(handle(), which, &text, flags) != CURLUE_OK) return {};
  return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

ParsedUrl ParsedUrl::with(CURLUPart which, const std::string& value) const {
  ParsedUrl changed = clone();
  curl_url_set(changed.handle(), which, value.empty() ? nullptr : value.c_str(), 0);
  return changed;
}

ParsedUrl ParsedUrl::clone() const {
  ParsedUrl copy;
  copy.handle_.reset(curl_url_dup(handle()), curl_url_cleanup);
  return copy;
}

}  // namespace kh::checks::curl
