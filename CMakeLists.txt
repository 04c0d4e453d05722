cmake_minimum_required(VERSION 3.22)

file(STRINGS include/visum/base.h version_lines REGEX "^#define VISUM_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version_lines}")
string(JOIN "." version ${version})
project(visum VERSION ${version} LANGUAGES C
        DESCRIPTION "Computer vision with the same answers on the CPU and the GPU")

set(VISUM_KERNELS auto CACHE STRING "What compiles the GPU kernels: auto, clang, nvcc or none")
option(VISUM_IO "Build libvisum-io, the command line and the examples" ON)
option(VISUM_CASCADE_FILES "Build visum_cascade_load(), which needs expat and zlib" ON)
option(VISUM_PYTHON "Build the Python package" OFF)
option(VISUM_TESTS "Build the tests and the benchmark" OFF)
option(VISUM_WERROR "Treat warnings as errors" OFF)
set(VISUM_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Library.cmake)
include(cmake/Simd.cmake)
include(cmake/Kernels.cmake)

add_subdirectory(src)
if(VISUM_IO)
    add_subdirectory(src/io)
    add_subdirectory(cli)
    add_subdirectory(examples)
endif()
if(VISUM_PYTHON)
    add_subdirectory(python)
endif()
visum_install_package()

if(VISUM_TESTS)
    enable_testing()
    if(VISUM_IO)
        add_subdirectory(bench) # before the stand-in driver, which takes its kernel too
    endif()
    add_subdirectory(tests)
endif()
