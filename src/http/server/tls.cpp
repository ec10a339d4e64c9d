#include "http/server/tls.h"

#include <openssl/ssl.h>

#include "base/file_watcher.h"
#include "base/files.h"
#include "base/format/text.h"
#include "base/log.h"

namespace kh::http {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 20U;

using Context = std::shared_ptr<SSL_CTX>;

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
    return std::make_unique<Transport>(socket, context->get());
  });
}

}  // namespace kh::http
