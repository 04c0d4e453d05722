# libvisum-io. It uses libvisum through the public headers alone.
find_package(PkgConfig REQUIRED)
set(codec_packages libpng libjpeg libexif)
pkg_check_modules(codecs IMPORTED_TARGET ${codec_packages})
if(NOT codecs_FOUND)
    message(FATAL_ERROR "Image files need libpng, libjpeg-turbo and libexif, as with `apt install "
            "libpng-dev libjpeg-dev libexif-dev`. For a build without libvisum-io and the command "
            "line, pass -DVISUM_IO=OFF.")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(visum-io-objects OBJECT ${sources})
target_include_directories(visum-io-objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(visum-io-objects PRIVATE PkgConfig::codecs)

# The static library records flags rather than a target, which its users would have to find again.
string(JOIN " " codec_packages ${codec_packages})
visum_add_library(visum-io
    DESCRIPTION "Image files for visum"
    OBJECTS visum-io-objects
    SHARED PUBLIC visum PRIVATE PkgConfig::codecs m
    STATIC PUBLIC visum-static PRIVATE ${codecs_LDFLAGS} m
    PKG_REQUIRES visum
    PKG_REQUIRES_PRIVATE ${codec_packages}
    PKG_LIBS -lm)
