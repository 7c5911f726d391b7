add_executable(adit
  main.cpp command.cpp table.cpp farm_view.cpp
  device_flags.cpp farm_flags.cpp pool_flags.cpp token_flags.cpp
  bench.cpp check.cpp coordinator.cpp demo.cpp devices.cpp hash.cpp mine.cpp pool.cpp search.cpp status.cpp worker.cpp)
target_link_libraries(adit PRIVATE
  adit_coordinator adit_rehearsal adit_rpc adit_worker CLI11::CLI11 OpenSSL::Crypto spdlog::spdlog)
set_target_properties(adit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
