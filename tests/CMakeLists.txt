find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# What the tests and the benchmark share. They link the static library, to see its insides.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(visum-test-support STATIC ${support_sources})
target_include_directories(visum-test-support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(visum-test-support PUBLIC visum-static PkgConfig::cmocka m)

# Each test_*.c is a cmocka program.
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE visum-test-support)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

if(VISUM_IO)
    add_subdirectory(io)
endif()
