# Flags for all of the project's C code.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")

add_compile_definitions(_GNU_SOURCE)
# Contraction would make results depend on the instruction set. Images are bytes that are read as
# many types, hence no strict aliasing.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-strict-aliasing
                    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
                    -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # Or else gcc clears and copies structs by `rep` instructions, which are slow to start.
    add_compile_options(-mstringop-strategy=libcall)
endif()
if(WIN32)
    # gcc does not align the stack for AVX there. The DLL needs no other of MinGW's.
    add_compile_options(-Wa,-muse-unaligned-vector-move)
    add_link_options(-static)
    set(ZLIB_USE_STATIC_LIBS ON)
endif()
if(VISUM_WERROR)
    add_compile_options(-Werror)
endif()
if(VISUM_SANITIZE)
    add_compile_options(-fsanitize=${VISUM_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_compile_definitions(VISUM_SANITIZED)
    add_link_options(-fsanitize=${VISUM_SANITIZE})
endif()
