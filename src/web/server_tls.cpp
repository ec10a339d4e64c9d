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

struct Files {
  std::string certificate;
  std::string key;
};

std::string fingerprint(const Files& files) {
  const auto certificate = readFile(files.certificate, kLargestFile);
  const auto key = readFile(files.key, kLargestFile);
  return certificate && key ? shortHash(*certificate + *key) : "";
}

Expected<Context> load(const Files& files) {
  for (const std::string* file : {&files.certificate, &files.key}) {
    if (const auto text = readFile(*file, kLargestFile); !text) return Error{text.error()};
  }
  Context fresh(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(fresh.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(fresh.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(fresh.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(fresh.get(), SSL_SESS_CACHE_OFF);
  // OpenSSL's default would ask on the terminal.
  SSL_CTX_set_default_passwd_cb(fresh.get(), [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(fresh.get(), files.certificate.c_str()) != 1) {
    return Error{quote(files.certificate) + " is not a certificate in PEM form"};
  }
  if (SSL_CTX_use_PrivateKey_file(fresh.get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(fresh.get()) != 1) {
    return Error{quote(files.key) + " is not that certificate's key, unencrypted and in PEM form"};
  }
  return fresh;
}

/// Follows the files, in the background, as their volume can hang.
class Certificates : public Pinned {
 public:
  Certificates(Loop& loop, Files files, std::string seen, Context context)
      : loop_(loop), files_(std::move(files)), seen_(std::move(seen)), context_(std::move(context)) {
    pollLater();
  }

  [[nodiscard]] SSL_CTX* context() const { return context_.get(); }

 private:
  void pollLater() {
    work_ = loop_.after(kPollInterval, [this] {
      work_ = inBackground(
          loop_, [files = files_] { return fingerprint(files); },
          [this](const std::string& now) {
            if (std::exchange(seen_, now) == now) {
              pollLater();
            } else {
              reload();
            }
          });
    });
  }

  void reload() {
    work_ = inBackground(
        loop_, [files = files_] { return load(files); },
        [this](const Expected<Context>& fresh) {
          pollLater();
          if (fresh) {
            context_ = *fresh;
            log::always(log::Level::Info, "serving the new TLS certificate in " + files_.certificate);
          } else {
            log::always(log::Level::Error, "keeping the last good TLS certificate: " + fresh.error());
          }
        });
  }

  Loop& loop_;
  Files files_;
  std::string seen_;
  Context context_;
  Handle work_;
};

}  // namespace

Expected<TransportFactory> makeServerTls(Loop& loop, const std::string& certificateFile, const std::string& keyFile) {
  const Files files{.certificate = certificateFile, .key = keyFile};
  const std::string seen = fingerprint(files);
  const Expected<Context> context = load(files);
  if (!context) return Error{"cannot serve HTTPS: " + context.error()};
  const auto certificates = std::make_shared<Certificates>(loop, files, seen, *context);
  return TransportFactory(
      [certificates](int socket) { return std::make_unique<TlsTransport>(certificates->context(), socket); });
}

}  // namespace kh::web
