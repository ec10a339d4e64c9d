#include "checks/curl/failure_text.h"

#include <openssl/err.h>

#include <cstdlib>
#include <system_error>

namespace kh::checks::curl {

std::string describeFailure(CURLcode result, int systemError, const std::string& detail) {
  constexpr std::string_view kTlsCode = "error:";
  if (const std::size_t code = detail.find(kTlsCode); code != std::string::npos) {
    const char* reason = ERR_reason_error_string(std::strtoul(&detail[code + kTlsCode.size()], nullptr, 16));
    if (reason != nullptr) return reason;
  }
  switch (result) {
    case CURLE_COULDNT_RESOLVE_HOST:
      return "the name does not resolve";
    case CURLE_COULDNT_RESOLVE_PROXY:
      return "the proxy's name does not resolve";
    case CURLE_GOT_NOTHING:
      return "the connection was closed with no answer";
    case CURLE_PARTIAL_FILE:
      return "the connection was closed inside the body";
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
      return "the answer is not valid HTTP";
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
      return "the connection broke" + (systemError != 0 ? ": " + std::generic_category().message(systemError) : "");
    default:
      return curl_easy_strerror(result);
  }
}

}  // namespace kh::checks::curl
