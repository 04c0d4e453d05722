# The script behind the target gpu-bundle. It copies the programs that the file PROGRAMS lists, and
# the libraries that they need beyond glibc, into the folder BUNDLE.

file(STRINGS ${PROGRAMS} programs)
file(REMOVE_RECURSE ${BUNDLE})
file(COPY ${programs} DESTINATION ${BUNDLE}/bin)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/../tests/run-tests ${TESTS} DESTINATION ${BUNDLE})
file(GLOB scripts ${CMAKE_CURRENT_LIST_DIR}/../bench/*.py)
file(COPY ${scripts} DESTINATION ${BUNDLE}/bench)

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
file(MAKE_DIRECTORY ${BUNDLE}/lib)
foreach(library ${libraries})
    # Under the name that the loader asks for, and never as a link, which some copies lose.
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${BUNDLE}/lib/${name})
endforeach()

file(GLOB binaries ${BUNDLE}/bin/* ${BUNDLE}/lib/*)
execute_process(COMMAND ${STRIP} ${binaries} COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "Copy ${BUNDLE} to a host with a GPU, and start run-tests there")
