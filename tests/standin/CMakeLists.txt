# The stand-in driver. It has a folder of its own, so that only LD_LIBRARY_PATH can choose it.

file(GLOB sources CONFIGURE_DEPENDS *.c)
# ThreadSanitizer cannot follow its fibers, and a real driver is not instrumented either.
if(VISUM_SANITIZE STREQUAL thread)
    add_compile_options(-fno-sanitize=thread)
endif()
add_library(visum-standin SHARED ${sources})
set_target_properties(visum-standin PROPERTIES PREFIX "" OUTPUT_NAME libcuda SUFFIX .so.1
                                               LIBRARY_OUTPUT_DIRECTORY ${VISUM_STANDIN_DIR})
add_custom_command(TARGET visum-standin POST_BUILD WORKING_DIRECTORY ${VISUM_STANDIN_DIR}
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libnvidia-opticalflow.so.1)
# This folder comes first, for its cuda/primitives.h.
include_directories(. .. ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(visum-standin PRIVATE -pthread m)

# A GPU faults on a misaligned access, so every build looks for them.
set(kernel_options -O2 -fsanitize=alignment -fno-sanitize-recover=alignment
                   $<$<C_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
if(NOT VISUM_SANITIZE MATCHES undefined)
    target_compile_definitions(visum-standin PRIVATE STANDIN_REPORTS_MISALIGNMENT)
endif()

get_property(modules GLOBAL PROPERTY VISUM_MODULES)
foreach(name ${modules})
    get_property(source GLOBAL PROPERTY VISUM_MODULE_SOURCE_${name})
    get_property(definitions GLOBAL PROPERTY VISUM_MODULE_DEFINITIONS_${name})
    set_source_files_properties(${source} PROPERTIES LANGUAGE C)
    add_library(standin-${name} OBJECT ${source})
    target_compile_definitions(standin-${name} PRIVATE VISUM_STANDIN ${definitions})
    target_compile_options(standin-${name} PRIVATE ${kernel_options})
    target_link_libraries(visum-standin PRIVATE standin-${name})
endforeach()
