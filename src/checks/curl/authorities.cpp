#include "checks/curl/authorities.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <cstring>
#include <filesystem>

#include "base/async/blocking_steps.h"
#include "base/files.h"
#include "checks/support/findings.h"

namespace kh::checks::curl {
namespace {

constexpr const char* kClusterAuthority = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";
constexpr std::size_t kLargestFile = std::size_t{16} << 20U;

using Chain = std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)>;

Chain buildChain(X509_STORE* store, X509_STORE_CTX* presented, std::string host) {
  Chain chain(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  X509_STORE_CTX_init(chain.get(), store, X509_STORE_CTX_get0_cert(presented),
                      X509_STORE_CTX_get0_untrusted(presented));
  X509_STORE_CTX_set_default(chain.get(), "ssl_server");
  X509_VERIFY_PARAM* wanted = X509_STORE_CTX_get0_param(chain.get());
  // An intermediate or a leaf that is trusted needs no root.
  X509_VERIFY_PARAM_set_flags(wanted, X509_V_FLAG_PARTIAL_CHAIN);
  // A weak handshake is put up with, but no signature that can be forged.
  X509_VERIFY_PARAM_set_auth_level(wanted, 1);
  if (host.ends_with('.')) host.pop_back();
  if (X509_VERIFY_PARAM_set1_ip_asc(wanted, host.c_str()) != 1)
    X509_VERIFY_PARAM_set1_host(wanted, host.data(), host.size());
  if (X509_verify_cert(chain.get()) != 1 && X509_STORE_CTX_get_error(chain.get()) == X509_V_OK)
    X509_STORE_CTX_set_error(chain.get(), X509_V_ERR_UNSPECIFIED);
  return chain;
}

WallTime expiryOf(const X509* certificate) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &parts) != 1) return {};
  return WallTime(std::chrono::seconds(timegm(&parts)));
}

std::string subjectOf(const X509* certificate) {
  std::array<char, 256> name{};
  return X509_NAME_oneline(X509_get_subject_name(certificate), name.data(), name.size());
}

}  // namespace

Authorities::Authorities() : store_(X509_STORE_new(), X509_STORE_free) {
  const Environment environment = processEnvironment();
  read(environment(X509_get_default_cert_file_env()).value_or(X509_get_default_cert_file()));
  const std::optional<std::string> folders = environment(X509_get_default_cert_dir_env());
  if (!folders) X509_STORE_load_path(store_.get(), X509_get_default_cert_dir());
  // Every file, as Go reads them: those of a mounted ConfigMap are not named by their hashes.
  for (const std::string& folder : splitList(folders.value_or(""), ':')) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      if (entry.is_regular_file(missing)) read(entry.path());
    }
  }
}

void Authorities::trustCluster() {
  if (std::error_code missing; std::filesystem::exists(kClusterAuthority, missing)) read(kClusterAuthority);
}

void Authorities::trustOnly(const std::string& path) {
  store_.reset(X509_STORE_new(), X509_STORE_free);
  unparsed_.clear();
  read(path);
  if (unparsed_.empty()) throw Failure("no certificate in PEM form can be read from " + quote(path));
}

void Authorities::read(const std::string& path) {
  const Expected<std::string> text = readFile(path, kLargestFile);
  if (!text) {
    Findings::say("passing over a file of authorities: " + text.error());
    return;
  }
  const std::shared_ptr<BIO> input(BIO_new_mem_buf(text->data(), static_cast<int>(text->size())), BIO_free);
  while (BIO_eof(input.get()) == 0) {
    unsigned char* bytes = nullptr;
    long size = 0;
    if (PEM_bytes_read_bio(&bytes, &size, nullptr, PEM_STRING_X509_TRUSTED, input.get(), nullptr, nullptr) == 1)
      unparsed_.emplace_back(reinterpret_cast<const char*>(bytes), size);
    OPENSSL_free(bytes);
  }
  ERR_clear_error();
}

void Authorities::parse(std::string_view name) {
  if (!parsedNames_.emplace(name).second) return;
  std::erase_if(unparsed_, [&](const std::string& der) {
    if (memmem(der.data(), der.size(), name.data(), name.size()) == nullptr) return false;
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    const std::shared_ptr<X509> certificate(d2i_X509_AUX(nullptr, &bytes, std::ssize(der)), X509_free);
    if (certificate) X509_STORE_add_cert(store_.get(), certificate.get());
    return true;
  });
}

Certificate Authorities::verify(X509_STORE_CTX* presented, const std::string& host) {
  std::string key = host + " ";
  const STACK_OF(X509)* sent = X509_STORE_CTX_get0_untrusted(presented);
  for (int index = 0; index < sk_X509_num(sent); ++index) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    X509_digest(sk_X509_value(sent, index), EVP_sha256(), digest.data(), nullptr);
    key.append(digest.begin(), digest.end());
  }
  auto known = verdicts_.find(key);
  if (known == verdicts_.end() || known->second.certificate.daysLeft() < 0)
    known = verdicts_.insert_or_assign(key, judge(presented, host)).first;
  X509_STORE_CTX_set_error(presented, known->second.code);
  return known->second.certificate;
}

Authorities::Verdict Authorities::judge(X509_STORE_CTX* presented, const std::string& host) {
  // What is left in the queue would be taken for the handshake's own error.
  ERR_set_mark();
  const STACK_OF(X509)* sent = X509_STORE_CTX_get0_untrusted(presented);
  for (int index = 0; index < sk_X509_num(sent); ++index) {
    const unsigned char* issuer = nullptr;
    std::size_t size = 0;
    if (X509_NAME_get0_der(X509_get_issuer_name(sk_X509_value(sent, index)), &issuer, &size) == 1)
      parse({reinterpret_cast<const char*>(issuer), size});
  }
  Chain chain = buildChain(store_.get(), presented, host);
  // A name can be spelt in more than one way.
  if (X509_STORE_CTX_get_error(chain.get()) != X509_V_OK && !unparsed_.empty()) {
    parse("");
    chain = buildChain(store_.get(), presented, host);
  }
  ERR_pop_to_mark();

  const int verdict = X509_STORE_CTX_get_error(chain.get());
  Certificate certificate{.expiry = expiryOf(X509_STORE_CTX_get0_cert(presented)),
                          .problem = verdict == X509_V_OK ? "" : X509_verify_cert_error_string(verdict)};
  const STACK_OF(X509)* links = X509_STORE_CTX_get0_chain(chain.get());
  for (int index = 1; index < sk_X509_num(links); ++index) {
    const X509* issuer = sk_X509_value(links, index);
    if (expiryOf(issuer) >= certificate.expiry) continue;
    certificate.expiry = expiryOf(issuer);
    certificate.expiringIssuer = subjectOf(issuer);
  }
  return {.code = verdict, .certificate = certificate};
}

}  // namespace kh::checks::curl
