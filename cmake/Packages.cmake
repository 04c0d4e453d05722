# The Debian package, which `make packages` builds.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The developers of visum")
set(CPACK_PACKAGE_DESCRIPTION
    "A command line, and a library in C with its headers, for denoising, filters,
geometry, statistics, detection and optical flow. It needs no CUDA toolkit.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS opencv-data)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)

install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
include(CPack)
