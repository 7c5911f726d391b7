add_library(adit_worker STATIC
  children.cpp coordinator_link.cpp device_keeper.cpp outbox.cpp supervisor.cpp
  device/assignment.cpp device/miner.cpp)
target_link_libraries(adit_worker PUBLIC adit_search adit_messages adit_io PRIVATE adit_rpc spdlog::spdlog)
