# Programs that give the figures of docs/performance.md.
find_library(GCRYPT_LIBRARY gcrypt REQUIRED)
add_executable(cpu_benchmark cpu.cpp)
target_link_libraries(cpu_benchmark PRIVATE adit_search OpenSSL::Crypto ${GCRYPT_LIBRARY})
