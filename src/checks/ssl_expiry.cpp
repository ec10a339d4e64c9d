#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <ctime>

#include "checks/catalog.h"
#include "checks/support/network.h"
#include "http/client/tls.h"

namespace kh::checks {
namespace {

constexpr Duration kHandshakePause = 10s;
constexpr const char* kClusterAuthority = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";

using Connection = std::unique_ptr<SSL, decltype(&SSL_free)>;

/// The handshake goes on whatever the certificate is like, so that its dates can be read.
Connection prepare(const std::string& host, bool verify) {
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (verify) {
    addSystemAuthorities(SSL_CTX_get_cert_store(context.get()));
    SSL_CTX_load_verify_file(context.get(), kClusterAuthority);
  }
  Connection connection(SSL_new(context.get()), SSL_free);
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(connection.get()), host.c_str()) != 1) {
    SSL_set1_host(connection.get(), host.c_str());
    SSL_set_tlsext_host_name(connection.get(), host.c_str());
  }
  ERR_clear_error();
  return connection;
}

void shakeHands(BlockingSteps& steps, SSL* connection, int socket, const std::string& peer) {
  SSL_set_fd(connection, socket);
  for (int result = SSL_connect(connection); result != 1; result = SSL_connect(connection)) {
    const int wish = SSL_get_error(connection, result);
    if (wish != SSL_ERROR_WANT_READ && wish != SSL_ERROR_WANT_WRITE) {
      const char* reason = ERR_reason_error_string(ERR_get_error());
      throw Failure("the TLS handshake with " + peer + " failed: " + (reason != nullptr ? reason : "it hung up"));
    }
    pollfd wanted{.fd = socket, .events = static_cast<short>(wish == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT)};
    if (!awaitSockets(steps, "shaking hands with " + peer, {&wanted, 1}, kHandshakePause)) {
      throw Failure(peer + " did not answer the TLS handshake within " + formatDuration(kHandshakePause));
    }
  }
}

WallTime expiryOf(const X509* certificate, const std::string& peer) {
  std::tm parts{};
  if (certificate == nullptr || ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &parts) != 1) {
    throw Failure(peer + " has no certificate with a readable date");
  }
  return WallTime(std::chrono::seconds(timegm(&parts)));
}

}  // namespace

void checkSslExpiry(Context& context) {
  const std::string host = context.variables.text("DOMAIN_NAME");
  if (host.find('/') != std::string::npos) context.variables.refuse("DOMAIN_NAME", "a host's name, not a URL");
  const std::uint16_t port = context.variables.port("PORT");
  const std::chrono::days wanted(context.variables.integer("DAYS", 0, 36500));
  const bool verify = !context.variables.flag("INSECURE");
  const std::string peer = joinHostPort(host, port);

  const Expected<Socket> socket = connectTo(context.steps, host, port, Protocol::Tcp);
  if (!socket) throw Failure(peer + " cannot be reached: " + socket.error());
  const Connection connection = prepare(host, verify);
  shakeHands(context.steps, connection.get(), socket->descriptor, peer);

  const WallTime expiry = expiryOf(SSL_get0_peer_certificate(connection.get()), peer);
  const auto left = expiry - context.steps.loop().wall();
  const std::string subject = "the certificate of " + peer;
  if (left < 0s) throw Failure(subject + " expired at " + formatTime(expiry));
  if (const long verdict = SSL_get_verify_result(connection.get()); verify && verdict != X509_V_OK) {
    context.fail(subject + " does not verify: " + X509_verify_cert_error_string(verdict));
  }
  const std::string finding = subject + " expires at " + formatTime(expiry);
  if (left < wanted) throw Failure(finding + ", in less than " + std::to_string(wanted.count()) + " days");
  Context::say(finding);
}

}  // namespace kh::checks
