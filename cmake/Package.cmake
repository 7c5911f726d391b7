# `cmake --install` gives the program alone. The tarball (scripts/package) adds the libraries that it needs.
include(GNUInstallDirs)
install(TARGETS adit COMPONENT program)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(CODE "set(program $<TARGET_FILE:adit>)\ninclude(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)"
        COMPONENT libraries EXCLUDE_FROM_ALL)

# The old kind of path, RPATH, holds for the libraries' own libraries too.
set_target_properties(adit PROPERTIES INSTALL_RPATH $ORIGIN/../lib/adit)
target_link_options(adit PRIVATE LINKER:--disable-new-dtags LINKER:--as-needed)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME adit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} adit program / ${PROJECT_BINARY_DIR} adit libraries /)
set(CPACK_STRIP_FILES ON)
include(CPack)
