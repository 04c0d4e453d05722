# GPU kernels: compiled to PTX by clang or nvcc, and embedded in the library as gzipped text.

set(clang_names clang)
foreach(version RANGE 14 24)
    list(INSERT clang_names 1 clang-${version})
endforeach()
find_program(VISUM_CLANG NAMES ${clang_names} DOC "The clang that compiles GPU kernels")
find_program(VISUM_NVCC nvcc HINTS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)

set(VISUM_KERNEL_COMPILER ${VISUM_KERNELS})
if(VISUM_KERNELS STREQUAL auto AND VISUM_NVCC AND NOT VISUM_CLANG)
    set(VISUM_KERNEL_COMPILER nvcc)
elseif(VISUM_KERNELS STREQUAL auto)
    set(VISUM_KERNEL_COMPILER clang)
endif()

if(VISUM_KERNEL_COMPILER STREQUAL none)
    set(ptx_architecture 0)
    set(ptx_driver_version 0)
elseif(VISUM_KERNEL_COMPILER STREQUAL clang AND VISUM_CLANG)
    set(ptx_architecture 61)
    set(ptx_driver_version 10000)
    set(ptx_command ${VISUM_CLANG} -x cuda --cuda-device-only -nocudainc -nocudalib
        --cuda-path=/nonexistent --cuda-gpu-arch=sm_61 -Xclang -target-feature -Xclang +ptx63
        -O3 -ffp-contract=off -fno-strict-aliasing -fno-verbose-asm -Wall -Wextra -Wshadow
        -Wno-unknown-cuda-version $<$<BOOL:${VISUM_WERROR}>:-Werror> -S)
elseif(VISUM_KERNEL_COMPILER STREQUAL nvcc AND VISUM_NVCC)
    execute_process(COMMAND ${VISUM_NVCC} --version OUTPUT_VARIABLE nvcc_banner)
    string(REGEX MATCH "release ([0-9]+)\\.([0-9]+)" nvcc_release "${nvcc_banner}")
    math(EXPR ptx_driver_version "1000 * ${CMAKE_MATCH_1} + 10 * ${CMAKE_MATCH_2}")
    set(ptx_architecture 61)
    if(ptx_driver_version GREATER_EQUAL 13000)
        set(ptx_architecture 75)
    endif()
    # 128 is for loops that a kernel's constants leave out.
    set(ptx_command ${VISUM_NVCC} -ptx -arch=compute_${ptx_architecture} -O3 -fmad=false
        --diag-suppress=128 -Wno-deprecated-gpu-targets
        $<$<BOOL:${VISUM_WERROR}>:-Werror=all-warnings>)
else()
    message(FATAL_ERROR "No compiler for the GPU kernels was found (VISUM_KERNELS is "
            "${VISUM_KERNELS}). Install clang 14 or later, as with `apt install clang`; no CUDA "
            "toolkit is needed. For a build without GPU support, pass -DVISUM_KERNELS=none, or for "
            "pip set VISUM_KERNELS=none in the environment.")
endif()

# Makes `visum_module_NAME` from a .cu file; further arguments are definitions such as PATCH=7.
# The driver compiles a whole module on its first use, so keep each small.
function(visum_add_kernels name source)
    cmake_path(ABSOLUTE_PATH source)
    set_property(GLOBAL APPEND PROPERTY VISUM_MODULES ${name})
    set_property(GLOBAL PROPERTY VISUM_MODULE_SOURCE_${name} ${source})
    set_property(GLOBAL PROPERTY VISUM_MODULE_DEFINITIONS_${name} ${ARGN})
    if(NOT ptx_command)
        return()
    endif()
    set(ptx ${PROJECT_BINARY_DIR}/ptx/${name}.ptx)
    set(packer ${PROJECT_SOURCE_DIR}/cmake/pack-ptx.awk)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/ptx)
    list(TRANSFORM ARGN PREPEND -D)
    add_custom_command(
        OUTPUT ${ptx} ${ptx}.packed.gz
        COMMAND ${ptx_command} -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src ${ARGN}
                -MD -MF ${ptx}.d -MT ${ptx} ${source} -o ${ptx}
        COMMAND awk -v packed=${ptx}.packed -f ${packer} ${ptx}
        COMMAND gzip -9 --no-name --force ${ptx}.packed
        DEPENDS ${source} ${packer}
        DEPFILE ${ptx}.d
        COMMENT "Compiling kernels ${name}"
        COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# The same for a file with one kernel, which takes its name from the definition KERNEL.
function(visum_add_kernel name source)
    visum_add_kernels(${name} ${source} KERNEL=${name} ${ARGN})
endfunction()

# Adds the modules declared so far, and the list of them, to a target of this directory.
function(visum_embed_kernels target)
    get_property(modules GLOBAL PROPERTY VISUM_MODULES)
    foreach(name ${modules})
        if(ptx_command)
            string(APPEND definitions "EMBED(${name}, \"${PROJECT_BINARY_DIR}/ptx/${name}.ptx\")\n")
            list(APPEND ptx_files ${PROJECT_BINARY_DIR}/ptx/${name}.ptx.packed.gz)
        else()
            string(APPEND definitions "OMIT(${name})\n")
        endif()
        string(APPEND addresses "&visum_module_${name}, ")
    endforeach()
    configure_file(${PROJECT_SOURCE_DIR}/cmake/modules.c.in modules.c @ONLY)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/modules.c)
    if(ptx_files)
        set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ptx_files}")
        add_custom_target(kernels DEPENDS ${ptx_files})
    endif()
    target_sources(${target} PRIVATE ${source})
endfunction()
