add_executable(adit
  main.cpp command.cpp device_flags.cpp table.cpp
  bench.cpp devices.cpp hash.cpp search.cpp)
target_link_libraries(adit PRIVATE adit_search CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)
set_target_properties(adit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
