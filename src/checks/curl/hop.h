#pragma once

#include <curl/curl.h>
#include <openssl/ssl.h>

#include <array>

#include "checks/curl/authorities.h"

namespace kh::checks::curl {

/// One connection, and at most one request on it, as a handle of libcurl's.
class Hop : public Immovable {
 public:
  /// `timeLeft` is what earlier hops have left of the request's time. `cookies` may be null.
  Hop(Request request, Duration timeLeft, const std::string& proxy, std::shared_ptr<CURLSH> cookies,
      Authorities& authorities);

  [[nodiscard]] CURL* handle() const { return handle_.get(); }
  /// Once libcurl is done with it.
  Answer finish(CURLcode result);
  /// Empty if the answer names none.
  [[nodiscard]] std::string location() const;

 private:
  enum class Phase : std::uint8_t { Lookup, Connect, Handshake, Answer };

  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle(), option, value);
  }
  void setUpTls();
  void setUpHttp();
  void decodeBody();
  void followPhases();
  void enter(Phase phase);
  void configure(SSL_CTX* context);
  bool take(std::string_view piece);
  [[nodiscard]] std::string explain(CURLcode result, int systemError) const;

  Request request_;
  Authorities& authorities_;
  std::shared_ptr<CURLSH> cookies_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_{};
  Phase phase_ = Phase::Lookup;
  MonoTime began_ = std::chrono::steady_clock::now();
  MonoTime phaseBegan_ = began_;
  Answer answer_;
  std::string tail_;
  bool viaProxy_;
  bool wantsOurCertificate_ = false;
  /// Last, as it refers to the others until it is gone.
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace kh::checks::curl
