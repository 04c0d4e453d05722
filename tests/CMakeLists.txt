# docs/testing.md describes the tests, and how to add one.

# A cross build has no cmocka for its target, and so only the programs that need none.
if(CMAKE_CROSSCOMPILING)
    set(support_exclusions "/(unit|scenario)\\.c$")
    set(test_patterns test_differential.c test_simd.c)
else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
    set(support_exclusions "^$")
    set(test_patterns test_*.c)
endif()

# What the tests and the benchmark share. They link the static library, to see its insides.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX ${support_exclusions})
add_library(visum-test-support STATIC ${support_sources})
target_include_directories(visum-test-support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(visum-test-support PUBLIC visum-static m ${CMAKE_DL_LIBS}
                                                $<TARGET_NAME_IF_EXISTS:PkgConfig::cmocka>)

# The test programs share one copy of the PTX, which keeps the bundle small.
set(modules_source ${PROJECT_BINARY_DIR}/src/modules.c)
get_source_file_property(ptx_files ${modules_source} TARGET_DIRECTORY visum-objects OBJECT_DEPENDS)
if(ptx_files)
    set_source_files_properties(${modules_source} PROPERTIES OBJECT_DEPENDS "${ptx_files}")
endif()
add_library(visum-test-modules SHARED ${modules_source})
add_dependencies(visum-test-modules visum-objects)
set_target_properties(visum-test-modules PROPERTIES C_VISIBILITY_PRESET default)
target_include_directories(visum-test-modules PRIVATE ../src ../include)
target_link_options(visum-test-modules INTERFACE LINKER:--no-as-needed)

set(VISUM_STANDIN_DIR ${PROJECT_BINARY_DIR}/standin)
if(NOT VISUM_KERNEL_COMPILER STREQUAL none)
    add_subdirectory(probe)
    add_subdirectory(standin)
endif()

# `kind` is cpu, gpu or standin.
function(visum_add_test name program kind)
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES LABELS ${kind} ENVIRONMENT VISUM_TEST_DEVICES=${kind})
    if(kind STREQUAL standin)
        add_dependencies(${program} visum-standin)
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${VISUM_STANDIN_DIR})
    else()
        set_property(GLOBAL APPEND PROPERTY VISUM_BUNDLED_PROGRAMS ${program})
        set_property(GLOBAL APPEND_STRING PROPERTY VISUM_BUNDLED_TESTS "${program} ${kind}\n")
    endif()
    if(kind STREQUAL gpu)
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
endfunction()

# A program runs once for each kind of device that its call of choose_devices() names.
function(add_test_program source)
    cmake_path(GET source STEM name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} kinds REGEX "choose_devices\\(")
    if(kinds AND NOT kinds MATCHES ON_CPU AND NOT TARGET visum-standin)
        return()
    endif()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE visum-test-modules
                          $<TARGET_NAME_IF_EXISTS:visum-test-probe> visum-test-support)
    if(NOT kinds OR kinds MATCHES ON_CPU)
        visum_add_test(${name} ${name} cpu)
    endif()
    if(kinds MATCHES "ON_GPU|ON_STANDIN" AND TARGET visum-standin)
        visum_add_test(${name}.standin ${name} standin)
    endif()
    if(kinds MATCHES ON_GPU)
        visum_add_test(${name}.gpu ${name} gpu)
    endif()
endfunction()

file(GLOB test_sources CONFIGURE_DEPENDS ${test_patterns})
foreach(source ${test_sources})
    add_test_program(${source})
endforeach()

visum_add_simd_objects(simd-checks simd/checks.c)
foreach(objects ${simd-checks})
    target_include_directories(${objects} PRIVATE .)
    target_link_libraries(test_simd PRIVATE ${objects})
endforeach()

if(VISUM_IO)
    add_subdirectory(io)
endif()

# Deferred until the benchmark and the command line have been declared too.
function(add_gpu_bundle)
    get_property(programs GLOBAL PROPERTY VISUM_BUNDLED_PROGRAMS)
    get_property(tests GLOBAL PROPERTY VISUM_BUNDLED_TESTS)
    list(APPEND programs visum-bench visum-cli)
    list(REMOVE_DUPLICATES programs)
    foreach(program ${programs})
        if(TARGET ${program})
            set_property(TARGET ${program} APPEND PROPERTY BUILD_RPATH $ORIGIN/../lib)
            string(APPEND files "$<TARGET_FILE:${program}>\n")
            list(APPEND targets ${program})
        endif()
    endforeach()
    set(lists ${PROJECT_BINARY_DIR}/tests)
    file(GENERATE OUTPUT ${lists}/programs.txt CONTENT "${files}")
    file(GENERATE OUTPUT ${lists}/tests.txt CONTENT "${tests}")
    add_custom_target(gpu-bundle
        ${CMAKE_COMMAND} -DPROGRAMS=${lists}/programs.txt -DTESTS=${lists}/tests.txt
                         -DBUNDLE=${PROJECT_BINARY_DIR}/gpu-bundle -DSTRIP=${CMAKE_STRIP}
                         -P ${PROJECT_SOURCE_DIR}/cmake/GpuBundle.cmake
        DEPENDS ${targets} VERBATIM)
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_gpu_bundle)
