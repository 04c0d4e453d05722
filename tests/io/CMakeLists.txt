add_executable(test_io test_io.c)
target_link_libraries(test_io PRIVATE visum-io PkgConfig::cmocka)
add_test(NAME test_io COMMAND test_io)
