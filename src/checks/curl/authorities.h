#pragma once

#include <openssl/x509.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "checks/curl/exchange.h"

namespace kh::checks::curl {

/// Whom servers' certificates are verified against: SSL_CERT_FILE or the system's, and all in SSL_CERT_DIR.
class Authorities {
 public:
  Authorities();

  /// Adds the cluster's own, in a pod that has it.
  void trustCluster();
  /// In place of all others. It throws Failure unless the file has some.
  void trustOnly(const std::string& path);
  /// Judges what a server presented, and leaves the verdict in it.
  Certificate verify(X509_STORE_CTX* presented, const std::string& host);

 private:
  struct Verdict {
    int code = X509_V_OK;
    Certificate certificate;
  };

  Verdict judge(X509_STORE_CTX* presented, const std::string& host);
  void read(const std::string& path);
  /// Those that have this name in them; all for an empty one.
  void parse(std::string_view name);

  std::shared_ptr<X509_STORE> store_;
  /// In DER. Parsing all of the system's costs as much as fifty handshakes, so each waits until it may be needed.
  std::vector<std::string> unparsed_;
  std::set<std::string> parsedNames_;
  /// By host and the digests of a chain. Each handshake still proves that the server has the key.
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace kh::checks::curl
