# The benchmark. It holds its photograph and its own kernel, so that it runs from anywhere.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(visum-bench ${sources})
target_link_libraries(visum-bench PRIVATE visum-test-support visum-io-static ${CMAKE_DL_LIBS})

function(embed_file source name path)
    set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS ${name}="${path}"
                                                     OBJECT_DEPENDS ${path})
endfunction()

embed_file(photo.c PHOTO_PATH ${PROJECT_SOURCE_DIR}/examples/astronaut.png)
visum_add_kernels(bench_floor floor.cu)
if(NOT VISUM_KERNEL_COMPILER STREQUAL none)
    embed_file(floor.c PTX_PATH ${PROJECT_BINARY_DIR}/ptx/bench_floor.ptx)
endif()

add_library(visum-call-cost MODULE calls/call_cost.c)
target_link_libraries(visum-call-cost PRIVATE visum-static)
