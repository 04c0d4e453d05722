# libvisum. Each .c file of these folders is part of it, and each *_simd.c once per instruction set.
file(GLOB sources CONFIGURE_DEPENDS core/*.c cuda/*.c ops/*/*.c)
if(VISUM_CASCADE_FILES)
    list(FILTER sources EXCLUDE REGEX "/detect/load_absent\\.c$")
else()
    list(FILTER sources EXCLUDE REGEX "/detect/(load|parse|xml)\\.c$")
endif()
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/system_linux\\.c$")
    add_compile_definitions(VISUM_BUILDING)
else()
    list(FILTER sources EXCLUDE REGEX "/system_windows\\.c$")
endif()
set(simd_sources ${sources})
list(FILTER sources EXCLUDE REGEX "_simd\\.c$")
list(FILTER simd_sources INCLUDE REGEX "_simd\\.c$")

add_library(visum-objects OBJECT ${sources})
target_include_directories(visum-objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
set_source_files_properties(core/status.c PROPERTIES
                            COMPILE_DEFINITIONS VISUM_VERSION_TEXT="${PROJECT_VERSION}")
# gcc vectorises no loop that compares floats unless it may ignore their traps.
set_source_files_properties(ops/arith/shortcuts_simd.c ops/filter/bilateral_simd.c
                            ops/filter/canny_simd.c ops/color/convert_simd.c
                            ops/color/composite_simd.c ops/color/demosaic_simd.c
                            ops/detect/detect_simd.c ops/denoise/blend_simd.c
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# Only so does gcc interleave independent series of instructions.
set_property(SOURCE ops/arith/shortcuts_simd.c APPEND PROPERTY COMPILE_OPTIONS
             "$<$<C_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
set_source_files_properties(ops/arith/tiles_simd.c PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-funroll-loops")
if(simd_sources)
    visum_add_simd_objects(visum-simd ${simd_sources})
endif()

visum_add_kernels(move core/move.cu)
visum_add_kernels(transposition_bytes core/transposition.cu)
foreach(bytes 1 2 4)
    foreach(name repack transposition)
        visum_add_kernels(${name}${bytes} core/${name}.cu KERNEL=${name}${bytes} PIECE_BYTES=${bytes})
    endforeach()
endforeach()
visum_add_kernels(decimate ops/layout/decimate.cu)
visum_add_kernels(pad ops/layout/pad.cu)
foreach(bits 16 32)
    visum_add_kernels(to_tensor_f${bits} ops/layout/to_tensor.cu
                      KERNEL=to_tensor_f${bits} RESULT_BITS=${bits})
endforeach()
visum_add_kernels(denoise ops/denoise/denoise.cu)
visum_add_kernels(denoise_blend ops/denoise/blend.cu)
visum_add_kernels(estimate_noise ops/denoise/estimate_noise.cu)
visum_add_kernels(nlmeans ops/denoise/nlmeans.cu)
visum_add_kernels(nlmeans_color ops/denoise/nlmeans_color.cu)
foreach(channels 1 2 3 4)
    foreach(patch 3 5 7)
        set(name nlmeans_patch${patch}_c${channels})
        visum_add_kernels(${name} ops/denoise/nlmeans_bytes.cu
                          KERNEL=${name} CHANNELS=${channels} PATCH=${patch} TEMPORAL=0)
    endforeach()
    visum_add_kernel(nlmeans_temporal7_c${channels} ops/denoise/nlmeans_bytes.cu
                     CHANNELS=${channels} PATCH=7 TEMPORAL=1)
    foreach(bytes 1 2)
        set(name nlmeans_integer${bytes}_c${channels})
        visum_add_kernels(${name} ops/denoise/nlmeans_general.cu
                          KERNEL=${name} CHANNELS=${channels} SAMPLE_BYTES=${bytes} IN_FLOATS=0)
    endforeach()
    foreach(bytes 2 4)
        set(name nlmeans_float${bytes}_c${channels})
        visum_add_kernels(${name} ops/denoise/nlmeans_general.cu
                          KERNEL=${name} CHANNELS=${channels} SAMPLE_BYTES=${bytes} IN_FLOATS=1)
    endforeach()
endforeach()

visum_add_kernels(mean_stddev_exact ops/stats/mean_stddev_general.cu EXACT=1)
visum_add_kernels(mean_stddev_real ops/stats/mean_stddev_general.cu EXACT=0)
foreach(bits 8 16 32)
    foreach(channels 1 2 3 4)
        visum_add_kernels(mean_stddev_${bits}x${channels} ops/stats/mean_stddev_packed.cu
                          BITS=${bits} CHANNELS=${channels})
    endforeach()
endforeach()

visum_add_kernels(expression_finish ops/arith/folds.cu)
visum_add_kernels(normalize_map ops/arith/normalize.cu)
foreach(bytes 1 2 4 8)
    visum_add_kernels(lut${bytes} ops/arith/lut.cu KERNEL=lut${bytes} VALUE_BYTES=${bytes})
endforeach()

function(add_packed_fold name family bits slots)
    visum_add_kernels(${name} ops/stats/fold_packed.cu
                      KERNEL=${name} FAMILY=FAMILY_${family} BITS=${bits} SLOTS=${slots})
endfunction()
add_packed_fold(sum_8 SUM 8 4)
add_packed_fold(min_max_8 EXTREMES 8 1)
add_packed_fold(min_max_8x3 EXTREMES 8 3)
add_packed_fold(min_max_8x4 EXTREMES 8 4)
foreach(bits 16 32)
    add_packed_fold(sum_${bits} SUM ${bits} LANES)
    add_packed_fold(min_max_${bits} EXTREMES ${bits} 1)
    add_packed_fold(min_max_${bits}xn EXTREMES ${bits} LANES)
endforeach()
foreach(bits 8 16 32)
    add_packed_fold(norm_${bits} NORM ${bits} 1)
    visum_add_kernels(reduce_${bits} ops/stats/reduce_strips.cu KERNEL=reduce_${bits} BITS=${bits})
    visum_add_kernels(histogram_${bits} ops/stats/histogram_packed.cu
                      KERNEL=histogram_${bits} BITS=${bits})
endforeach()
visum_add_kernels(histogram_general ops/stats/histogram_general.cu)
visum_add_kernels(otsu ops/stats/otsu.cu)
visum_add_kernels(fold_integers ops/stats/fold_general.cu KERNEL=fold_integers EXTREMES=0 REALS=0)
visum_add_kernels(fold_reals ops/stats/fold_general.cu KERNEL=fold_reals EXTREMES=0 REALS=1)
visum_add_kernels(fold_extremes ops/stats/fold_general.cu KERNEL=fold_extremes EXTREMES=1 REALS=0)

visum_add_kernels(integral_bands32 ops/stats/integral_bands.cu BITS=32)
visum_add_kernels(integral_bands64 ops/stats/integral_bands.cu BITS=64)
visum_add_kernels(integral_lines ops/stats/integral_lines.cu)
visum_add_kernels(rect_stddev ops/stats/rect_stddev.cu)
visum_add_kernels(compact ops/stats/compact.cu)
visum_add_kernels(rectangles ops/draw/rectangles.cu)

include(ops/color/kernels.cmake)
include(ops/detect/kernels.cmake)
include(ops/filter/kernels.cmake)
include(ops/flow/kernels.cmake)
include(ops/geometry/kernels.cmake)

visum_embed_kernels(visum-objects)

set(system_libraries -pthread m ${CMAKE_DL_LIBS})
set(system_flags "-pthread -lm")
if(CMAKE_DL_LIBS)
    string(APPEND system_flags " -ldl")
endif()
if(NOT VISUM_KERNEL_COMPILER STREQUAL none)
    target_compile_definitions(visum-objects PRIVATE VISUM_HAS_KERNELS)
endif()
if(VISUM_CASCADE_FILES OR NOT VISUM_KERNEL_COMPILER STREQUAL none)
    find_package(ZLIB REQUIRED)
    target_include_directories(visum-objects SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS})
    list(APPEND system_libraries ${ZLIB_LIBRARIES})
    string(APPEND system_flags " -lz")
endif()
if(VISUM_CASCADE_FILES)
    find_package(EXPAT REQUIRED)
    target_include_directories(visum-objects SYSTEM PRIVATE ${EXPAT_INCLUDE_DIRS})
    list(APPEND system_libraries ${EXPAT_LIBRARIES})
    string(APPEND system_flags " -lexpat")
endif()
visum_add_library(visum
    DESCRIPTION ${PROJECT_DESCRIPTION}
    OBJECTS visum-objects ${visum-simd}
    SHARED PRIVATE ${system_libraries}
    STATIC PRIVATE ${system_libraries}
    PKG_LIBS ${system_flags})
