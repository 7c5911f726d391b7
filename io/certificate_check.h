#pragma once

#include <curl/curl.h>

#include <string_view>

#include "io/network.h"

struct x509_store_ctx_st;

namespace adit {

// Checks a server's certificate as usual or, where the route pins one, by its fingerprint alone. libcurl can pin only
// a public key, and pools publish the fingerprint of the whole certificate.
class CertificateCheck {
 public:
  explicit CertificateCheck(const Route& route) : route_(route) {}

  void Install(CURL* handle);
  // Why the last certificate was refused, and how to trust it.
  Status Explain(std::string_view curl_error) const;

 private:
  static int Verify(x509_store_ctx_st* chain, void* check);

  const Route& route_;
  Bytes seen_;
};

}  // namespace adit
