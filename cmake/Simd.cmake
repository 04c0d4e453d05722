# The instruction sets. src/core/cpu.c must ask the processor for all that these flags allow.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    set(VISUM_ISAS baseline avx2 avx512)
    set(VISUM_ISA_FLAGS_avx2 -mavx2 -mfma -mbmi2)
    set(VISUM_ISA_FLAGS_avx512 ${VISUM_ISA_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(VISUM_ISAS neon)
else()
    message(FATAL_ERROR "visum builds for x86-64 and 64-bit Arm, not for ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# Makes the object library NAME-ISA from the sources for each instruction set, and sets the variable
# NAME to the list of them.
function(visum_add_simd_objects name)
    foreach(isa ${VISUM_ISAS})
        add_library(${name}-${isa} OBJECT ${ARGN})
        target_compile_definitions(${name}-${isa} PRIVATE VISUM_ISA_${isa})
        target_compile_options(${name}-${isa} PRIVATE ${VISUM_ISA_FLAGS_${isa}})
        target_include_directories(${name}-${isa} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                          ${PROJECT_SOURCE_DIR}/src)
        list(APPEND targets ${name}-${isa})
    endforeach()
    set(${name} ${targets} PARENT_SCOPE)
endfunction()
