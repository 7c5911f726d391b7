add_library(adit_common STATIC address.cpp bytes.cpp rate.cpp text.cpp uint256.cpp)
target_link_libraries(adit_common PUBLIC absl::int128 absl::status absl::statusor absl::strings fmt::fmt)
configure_file(version.h.in ${PROJECT_BINARY_DIR}/generated/common/version.h)
