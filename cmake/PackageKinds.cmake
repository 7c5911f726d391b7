# What sets the packages apart. CPack reads this each time it runs: -G TGZ, -G TGZ -D HIVEOS=ON, or -G DEB.
set(components program libraries)

if(CPACK_GENERATOR STREQUAL DEB)
  set(components program) # its libraries are the distribution's
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION net)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata, systemd-standalone-sysusers | systemd-sysusers | systemd, \
systemd-standalone-tmpfiles | systemd-tmpfiles | systemd")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
  list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/../deploy/debian/)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
elseif(HIVEOS)
  # HiveOS takes all before the last hyphen for the miner's name, and wants a folder of that name.
  list(APPEND components hiveos)
  set(CPACK_PACKAGE_FILE_NAME adit-${CPACK_PACKAGE_VERSION})
  set(CPACK_INCLUDE_TOPLEVEL_DIRECTORY OFF)
  set(CPACK_PACKAGING_INSTALL_PREFIX /adit)
endif()

set(CPACK_INSTALL_CMAKE_PROJECTS)
foreach(component IN LISTS components)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_ADIT_BUILD} adit ${component} /)
endforeach()
