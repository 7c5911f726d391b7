# Programs that give the figures of docs/performance.md.
find_library(GCRYPT_LIBRARY gcrypt REQUIRED)
add_executable(cpu_benchmark cpu.cpp)
target_link_libraries(cpu_benchmark PRIVATE adit_search OpenSSL::Crypto ${GCRYPT_LIBRARY})
add_executable(upstream_benchmark upstream.cpp)
target_link_libraries(upstream_benchmark PRIVATE adit_farm adit_rehearsal adit_upstream spdlog::spdlog)
