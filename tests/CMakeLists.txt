# docs/testing.md describes the tests, and how to add one.

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# What the tests and the benchmark share. They link the static library, to see its insides.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(visum-test-support STATIC ${support_sources})
target_include_directories(visum-test-support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(visum-test-support PUBLIC visum-static PkgConfig::cmocka m ${CMAKE_DL_LIBS})

set(VISUM_STANDIN_DIR ${PROJECT_BINARY_DIR}/standin)
if(NOT VISUM_KERNEL_COMPILER STREQUAL none)
    add_subdirectory(standin)
endif()

function(add_device_test name program kind)
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES LABELS ${kind} ENVIRONMENT VISUM_TEST_DEVICES=${kind})
    if(kind STREQUAL standin)
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${VISUM_STANDIN_DIR})
    elseif(kind STREQUAL gpu)
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
endfunction()

# Each test_*.c is a program, which runs once for each kind of device that it chooses.
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE visum-test-support)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} kinds REGEX "choose_devices\\(")
    if(NOT kinds OR kinds MATCHES ON_CPU)
        add_device_test(${name} ${name} cpu)
    endif()
    if(kinds MATCHES "ON_GPU|ON_STANDIN" AND TARGET visum-standin)
        add_device_test(${name}.standin ${name} standin)
    endif()
    if(kinds MATCHES ON_GPU)
        add_device_test(${name}.gpu ${name} gpu)
    endif()
endforeach()

if(VISUM_IO)
    add_subdirectory(io)
endif()
