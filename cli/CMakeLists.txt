# The command line. It links the shared libraries, so it can reach nothing that a user cannot.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(visum-cli ${sources})
set_target_properties(visum-cli PROPERTIES OUTPUT_NAME visum)
target_link_libraries(visum-cli PRIVATE visum-io m -pthread)
install(TARGETS visum-cli)
install(FILES visum.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME visum)
