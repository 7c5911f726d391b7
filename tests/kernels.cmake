adit_tests(kernels adit_search hwy::hwy nlohmann_json::nlohmann_json OpenSSL::Crypto ${GCRYPT_LIBRARY})
