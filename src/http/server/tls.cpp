#include "http/server/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "base/file_watcher.h"
#include "base/files.h"
#include "base/format/text.h"
#include "base/log.h"

namespace kh::http {
namespace {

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

Expected<std::string> readBoth(const Files& files) {
  const auto certificate = readFile(files.certificate, kLargestFile);
  const auto key = readFile(files.key, kLargestFile);
  if (!certificate || !key) return Error{certificate ? key.error() : certificate.error()};
  return *certificate + *key;
}

Expected<Context> load(const Files& files) {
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

}  // namespace

Expected<TransportFactory> makeServerTls(Loop& loop, const std::string& certificateFile, const std::string& keyFile) {
  const Files files{.certificate = certificateFile, .key = keyFile};
  const Expected<std::string> text = readBoth(files);
  const Expected<Context> first = text ? load(files) : Error{text.error()};
  if (!first) return Error{"cannot serve HTTPS: " + first.error()};
  const auto context = std::make_shared<Context>(*first);
  const auto apply = [context, certificateFile](const Expected<Context>& fresh) {
    if (fresh) {
      *context = *fresh;
      log::always(log::Level::Info, "serving the new TLS certificate in " + certificateFile);
    } else {
      log::always(log::Level::Error, "keeping the last good TLS certificate: " + fresh.error());
    }
  };
  const FileWatcher<Context>::Steps steps{.read = std::bind_front(readBoth, files),
                                          .load = [files](const std::string&) { return load(files); },
                                          .apply = apply};
  return TransportFactory([context, watcher = std::make_shared<FileWatcher<Context>>(loop, text, steps)](int socket) {
    return std::make_unique<TlsTransport>(context->get(), socket);
  });
}

}  // namespace kh::http
