#pragma once

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>

namespace kh::test {

/// A new key with a certificate that it signed itself, so the certificate is also its own authority.
struct Identity {
  /// `names` is as in `DNS:localhost,IP:127.0.0.1`.
  explicit Identity(const std::string& names) {
    X509* made = certificate.get();
    X509_set_version(made, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(made), -3600);
    X509_gmtime_adj(X509_getm_notAfter(made), 3600);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "O", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(names.c_str()), -1, -1, 0);
    X509_set_issuer_name(made, X509_get_subject_name(made));
    X509_set_pubkey(made, key.get());
    const std::shared_ptr<X509_EXTENSION> alternatives(
        X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names.c_str()), X509_EXTENSION_free);
    X509_add_ext(made, alternatives.get(), -1);
    X509_sign(made, key.get(), EVP_sha256());
    certificatePem = capture([&](BIO* out) { PEM_write_bio_X509(out, made); });
    keyPem =
        capture([&](BIO* out) { PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
  }

  template <typename Write>
  static std::string capture(const Write& write) {
    const std::shared_ptr<BIO> out(BIO_new(BIO_s_mem()), BIO_free);
    write(out.get());
    std::string text(BIO_ctrl_pending(out.get()), '\0');
    BIO_read(out.get(), text.data(), static_cast<int>(text.size()));
    return text;
  }

  std::shared_ptr<EVP_PKEY> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  std::shared_ptr<X509> certificate{X509_new(), X509_free};
  std::string certificatePem;
  std::string keyPem;
};

}  // namespace kh::test
