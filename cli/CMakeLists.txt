# All but main.cpp, so that tests can link it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(adit_cli STATIC ${sources})
target_link_libraries(adit_cli PUBLIC adit_simulated absl::time OpenSSL::Crypto spdlog::spdlog)

add_executable(adit main.cpp)
target_link_libraries(adit PRIVATE adit_cli CLI11::CLI11)
set_target_properties(adit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
