#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/expected.h"
#include "http/client/client.h"

namespace kh {

inline constexpr const char* kAuthorityFileVariable = "SSL_CERT_FILE";

/// cpprestsdk has OpenSSL parse all the system's CAs for each connection, before we have a say: 50 ms and a
/// megabyte each time. So this points SSL_CERT_FILE at an empty file. Call it before any thread starts.
void hideSystemAuthorities();
/// What SSL_CERT_FILE was before hideSystemAuthorities(): empty if it was unset, and nothing before that call.
const std::optional<std::string>& hiddenAuthorityFile();
void addSystemAuthorities(X509_STORE* store);

/// A client's CAs and its own certificate, parsed once for all its connections. Use it from one thread at a time.
class ClientTls : public Immovable {
 public:
  /// `host` is the name to verify, unless the endpoint gives another.
  static Expected<std::shared_ptr<ClientTls>> load(const Endpoint& endpoint, const std::string& host);

  /// Reads the system's CAs, if the endpoint names no CA. Call this before the first connection, on any thread.
  void loadSystemAuthorities();
  /// Sets up the context of a new connection, whose handshake this object must outlive.
  void configure(SSL_CTX* context);
  /// Puts one of OpenSSL's error codes into words. Empty if the code is not one of them.
  [[nodiscard]] std::string explain(int code) const;

 private:
  using Certificate = std::shared_ptr<X509>;

  static std::vector<Certificate> readCertificates(const std::string& pem);
  static int verify(X509_STORE_CTX* chain, void* self);
  static void announceName(const SSL* connection, int event, int result);
  [[nodiscard]] std::string loadAuthorities(const Endpoint& endpoint);
  [[nodiscard]] std::string loadIdentity(const Endpoint& endpoint);

  std::string serverName_;
  bool nameIsAddress_ = false;
  bool trustsSystem_ = false;
  std::once_flag systemLoaded_;
  std::shared_ptr<X509_STORE> authorities_;
  std::vector<Certificate> identity_;
  std::shared_ptr<EVP_PKEY> key_;
  int lastRejection_ = X509_V_OK;
};

}  // namespace kh
