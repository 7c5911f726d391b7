find_package(GTest CONFIG REQUIRED)
find_library(GCRYPT_LIBRARY gcrypt REQUIRED)
include(GoogleTest)

# One program for the files FOLDER/*.cpp. Tests run in the project's root, and read tests/vectors from there.
function(adit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE GTest::gmock_main ${ARGN})
  target_compile_options(${folder}_test PRIVATE -O0) # a third of the build time; what is slow lies in the libraries
  gtest_discover_tests(${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

include(kernels.cmake)
adit_tests(clocks adit_clocks adit_host)
# The stand-ins for NVML's setters need NVIDIA's header, which scripts/install-conda-tools brings.
file(GLOB conda_headers ${PROJECT_SOURCE_DIR}/build/tools/conda/targets/*/include)
find_path(NVML_INCLUDE_DIR nvml.h PATHS ${conda_headers} NO_DEFAULT_PATH)
foreach(age NEW OLD)
  set(path "")
  if(NVML_INCLUDE_DIR)
    string(TOLOWER ${age}_nvml name)
    add_library(${name} MODULE clocks/fakes/nvml.cpp)
    target_include_directories(${name} SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
    target_compile_definitions(${name} PRIVATE ${age}_DRIVER)
    add_dependencies(clocks_test ${name})
    set(path $<TARGET_FILE:${name}>)
  endif()
  target_compile_definitions(clocks_test PRIVATE ADIT_${age}_NVML="${path}")
endforeach()

adit_tests(coordinator adit_coordinator adit_rehearsal)
adit_tests(upstream adit_cli)
target_sources(upstream_test PRIVATE fuzz/settings.cpp fuzz/targets.cpp)
set_source_files_properties(fuzz/settings.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # Its headers' names clash with the tests'.
adit_tests(worker adit_simulated)
adit_tests(cli adit_cli)
adit_tests(simulation adit_host adit_journal adit_peers spdlog::spdlog)
target_sources(simulation_test PRIVATE upstream/world.cpp)
target_compile_options(simulation_test PRIVATE -O1)

# These benchmarks measure no time, so a small run of each is a test too.
add_test(NAME Tuning.FewSeeds COMMAND tuning_benchmark 5)
add_test(NAME Profit.WeekOfASmallFarm COMMAND profit_benchmark 2 20 7)

# For scripts/fuzz, which builds it with Clang.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/main.cpp fuzz/settings.cpp fuzz/targets.cpp upstream/world.cpp)
target_link_libraries(fuzzer PRIVATE adit_cli -fsanitize=fuzzer)

# For scripts/sanitize: the parts that have threads and no gRPC.
add_executable(threads_test EXCLUDE_FROM_ALL
  coordinator/journal_test.cpp kernels/kernel_loader_test.cpp kernels/sensors_test.cpp kernels/vectors.cpp
  worker/miner_test.cpp ../worker/device/miner.cpp)
target_link_libraries(threads_test PRIVATE adit_host adit_journal GTest::gmock_main nlohmann_json::nlohmann_json)
target_compile_definitions(threads_test PRIVATE ADIT_FAKE_NVML="$<TARGET_FILE:fake_nvml>")
add_dependencies(threads_test fake_nvml)
