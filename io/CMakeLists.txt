add_library(adit_child STATIC child.cpp) # adit-clocks needs this, and nothing else of the folder.
target_link_libraries(adit_child PUBLIC adit_common)

add_library(adit_io STATIC
  acceptor.cpp certificate_check.cpp curl_driver.cpp curl_network.cpp event_loop.cpp exposition.cpp heap.cpp
  http_server.cpp json.cpp line_server.cpp listen.cpp outlet.cpp probes.cpp question_server.cpp script.cpp
  text_file.cpp)
target_include_directories(adit_io SYSTEM PRIVATE ${ASIO_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(adit_io
  PUBLIC adit_child nlohmann_json::nlohmann_json prometheus-cpp::core
  PRIVATE CURL::libcurl OpenSSL::SSL Boost::headers spdlog::spdlog Threads::Threads)
