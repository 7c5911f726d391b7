# Copies the libraries of `program`, with their licences. The C and C++ run-times stay the host's, since its GPU drivers
# may need newer ones than ours.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
foreach(library IN LISTS libraries)
  file(INSTALL ${library} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/adit FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^:]+):")
    file(INSTALL /usr/share/doc/${CMAKE_MATCH_1}/copyright MESSAGE_NEVER OPTIONAL
         DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/adit/libraries/${CMAKE_MATCH_1})
  endif()
endforeach()
