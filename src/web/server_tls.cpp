#include "web/server_tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

namespace kh::web {
namespace {

constexpr Duration kPollInterval = 3s;
constexpr std::size_t kLargestFile = std::size_t{1} << 20U;

using Context = std::shared_ptr<SSL_CTX>;

class TlsTransport final : public Transport {
 public:
  TlsTransport(SSL_CTX* context, int socket) : ssl_(SSL_new(context), SSL_free), socket_(socket) {
    if (!ssl_) throw std::bad_alloc();
    SSL_set_fd(ssl_.get(), socket);
    SSL_set_accept_state(ssl_.get());
  }

  Progress read(std::span<char> buffer) override {
    std::size_t size = 0;
    ERR_clear_error();
    return SSL_read_ex(ssl_.get(), buffer.data(), buffer.size(), &size) == 1 ? Progress{.bytes = size} : failure();
  }

  Progress write(std::string_view bytes) override {
    std::size_t size = 0;
    ERR_clear_error();
    // A peer that never finished the handshake can be told nothing.
    if (SSL_is_init_finished(ssl_.get()) != 1) return {Status::Broken};
    return SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &size) == 1 ? Progress{.bytes = size} : failure();
  }

  void finish() override {
    SSL_shutdown(ssl_.get());
    shutdown(socket_, SHUT_WR);
  }

 private:
  Progress failure() {
    const int error = SSL_get_error(ssl_.get(), 0);
    if (error == SSL_ERROR_WANT_READ) return {Status::AwaitReadable};
    if (error == SSL_ERROR_WANT_WRITE) return {Status::AwaitWritable};
    return {error == SSL_ERROR_ZERO_RETURN ? Status::Ended : Status::Broken};
  }

  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
  int socket_;
};

class Certificates : public Pinned {
 public:
  Certificates(Loop& loop, std::string certificateFile, std::string keyFile)
      : loop_(loop), certificateFile_(std::move(certificateFile)), keyFile_(std::move(keyFile)), seen_(contents()) {}

  /// Returns the problem, if there is one.
  std::string load() {
    for (const std::string* file : {&certificateFile_, &keyFile_}) {
      if (const auto text = readFile(*file, kLargestFile); !text) return text.error();
    }
    const Context fresh(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    SSL_CTX_set_min_proto_version(fresh.get(), TLS1_2_VERSION);
    SSL_CTX_set_options(fresh.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(fresh.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(fresh.get(), SSL_SESS_CACHE_OFF);
    // OpenSSL's default would ask on the terminal.
    SSL_CTX_set_default_passwd_cb(fresh.get(), [](char*, int, int, void*) { return -1; });
    if (SSL_CTX_use_certificate_chain_file(fresh.get(), certificateFile_.c_str()) != 1) {
      return quote(certificateFile_) + " is not a certificate in PEM form";
    }
    if (SSL_CTX_use_PrivateKey_file(fresh.get(), keyFile_.c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(fresh.get()) != 1) {
      return quote(keyFile_) + " is not that certificate's key, unencrypted and in PEM form";
    }
    context_ = fresh;
    return {};
  }

  void follow() {
    timer_ = loop_.after(kPollInterval, [this] {
      follow();
      const std::string now = contents();
      if (std::exchange(seen_, now) == now) return;
      if (const std::string problem = load(); problem.empty()) {
        log::always(log::Level::Info, "serving the new TLS certificate in " + certificateFile_);
      } else {
        log::always(log::Level::Error, "keeping the last good TLS certificate: " + problem);
      }
    });
  }

  [[nodiscard]] SSL_CTX* context() const { return context_.get(); }

 private:
  [[nodiscard]] std::string contents() const {
    const auto certificate = readFile(certificateFile_, kLargestFile);
    const auto key = readFile(keyFile_, kLargestFile);
    return certificate && key ? shortHash(*certificate + *key) : "";
  }

  Loop& loop_;
  std::string certificateFile_;
  std::string keyFile_;
  std::string seen_;
  Context context_;
  Handle timer_;
};

}  // namespace

Expected<TransportFactory> makeServerTls(Loop& loop, const std::string& certificateFile, const std::string& keyFile) {
  const auto certificates = std::make_shared<Certificates>(loop, certificateFile, keyFile);
  if (const std::string problem = certificates->load(); !problem.empty())
    return Error{"cannot serve HTTPS: " + problem};
  certificates->follow();
  return TransportFactory(
      [certificates](int socket) { return std::make_unique<TlsTransport>(certificates->context(), socket); });
}

}  // namespace kh::web
