// Owners of OpenSSL's objects.
#pragma once

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>

namespace adit::openssl {

template <class Object, void (*Free)(Object*)>
using Owned = std::unique_ptr<Object, std::integral_constant<decltype(Free), Free>>;

using Bio = Owned<BIO, BIO_free_all>;
using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

inline Bio Reading(const std::string& text) { return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))); }

// Null if there is none, or it has a password.
inline Key KeyIn(const std::string& pem) {
  return Key(PEM_read_bio_PrivateKey(Reading(pem).get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr));
}
inline Certificate NextCertificate(const Bio& pem) {
  return Certificate(PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr));
}

template <class Write>
std::string Written(Write write) {
  const Bio memory(BIO_new(BIO_s_mem()));
  write(memory.get());
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, text + size};
}
inline std::string PemOf(const Certificate& certificate) {
  return Written([&](BIO* to) { PEM_write_bio_X509(to, certificate.get()); });
}
inline std::string PemOf(const Key& key) {
  return Written([&](BIO* to) { PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

}  // namespace adit::openssl
