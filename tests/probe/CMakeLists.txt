# Kernels for tests. They are declared after the library has embedded its own, and before the
# stand-in gathers them all.
visum_add_kernels(probe probe.cu)
set(ptx ${PROJECT_BINARY_DIR}/ptx/probe.ptx)
add_library(visum-test-probe STATIC launch.c ${ptx})
set_source_files_properties(launch.c PROPERTIES OBJECT_DEPENDS ${ptx}
                                                COMPILE_DEFINITIONS PROBE_PTX_PATH="${ptx}")
target_link_libraries(visum-test-probe PUBLIC visum-test-support)
