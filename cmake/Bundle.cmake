# Copies the libraries of `program`, with their licences. The C and C++ run-times stay the host's, since its GPU drivers
# may need newer ones than ours.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
file(INSTALL ${libraries} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/adit FOLLOW_SYMLINK_CHAIN MESSAGE_NEVER)

list(TRANSFORM libraries REPLACE "^.*/" "*/" OUTPUT_VARIABLE patterns)
execute_process(COMMAND dpkg-query --search ${patterns} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX MATCHALL "[^\n]+" owners "${owners}")
list(TRANSFORM owners REPLACE ":.*" "")
foreach(package IN LISTS owners)
  file(INSTALL /usr/share/doc/${package}/copyright MESSAGE_NEVER OPTIONAL
       DESTINATION ${CMAKE_INSTALL_PREFIX}/share/doc/adit/libraries/${package})
endforeach()
