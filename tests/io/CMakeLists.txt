add_executable(test_io test_io.c)
target_link_libraries(test_io PRIVATE visum-io PkgConfig::cmocka)
visum_add_test(test_io test_io cpu)

add_test_program(test_allocations.c)
target_link_libraries(test_allocations PRIVATE visum-io-static)
