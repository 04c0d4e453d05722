# libvisum-io. It uses libvisum through the public headers alone.
find_package(PkgConfig REQUIRED)
set(codec_packages libpng libjpeg libwebp libwebpmux lcms2)
file(GLOB sources CONFIGURE_DEPENDS *.c)

# Before 4.5, libtiff has one handler of errors for the whole process.
pkg_check_modules(tiff libtiff-4>=4.5)
if(tiff_FOUND)
    list(APPEND codec_packages libtiff-4)
    list(FILTER sources EXCLUDE REGEX "/tiff_absent\\.c$")
else()
    message(WARNING "This build will have no TIFF, which needs libtiff 4.5 or later")
    list(FILTER sources EXCLUDE REGEX "/tiff_(memory|read|write)\\.c$")
endif()

pkg_check_modules(codecs IMPORTED_TARGET ${codec_packages})
if(NOT codecs_FOUND)
    message(FATAL_ERROR "Image files need libpng, libjpeg-turbo, libwebp and Little CMS, as with "
            "`apt install libpng-dev libjpeg-dev libwebp-dev liblcms2-dev`. For a build without "
            "libvisum-io and the command line, pass -DVISUM_IO=OFF.")
endif()

add_library(visum-io-objects OBJECT ${sources})
target_include_directories(visum-io-objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(visum-io-objects PRIVATE PkgConfig::codecs)

# FFmpeg 5.1 or later. The module is found beside the library that loads it.
if(VISUM_FFMPEG)
    pkg_check_modules(ffmpeg IMPORTED_TARGET libavformat>=59.27 libavcodec libavutil libswscale
                      libswresample)
endif()
if(VISUM_FFMPEG AND ffmpeg_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS ffmpeg/*.c)
    add_library(visum-ffmpeg MODULE ${sources})
    set_target_properties(visum-ffmpeg PROPERTIES SUFFIX -${PROJECT_VERSION}.so)
    target_include_directories(visum-ffmpeg PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(visum-ffmpeg PRIVATE PkgConfig::ffmpeg -pthread m)
    target_compile_definitions(visum-io-objects PRIVATE
                               VISUM_FFMPEG_MODULE="libvisum-ffmpeg-${PROJECT_VERSION}.so")
    install(TARGETS visum-ffmpeg LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
else()
    message(STATUS "This build will have no video but Y4M, as it has no FFmpeg 5.1 or later")
endif()

# The static library records flags rather than a target, which its users would have to find again.
string(JOIN " " codec_packages ${codec_packages})
visum_add_library(visum-io
    DESCRIPTION "Image and video files for visum"
    OBJECTS visum-io-objects
    SHARED PUBLIC visum PRIVATE PkgConfig::codecs m ${CMAKE_DL_LIBS}
    STATIC PUBLIC visum-static PRIVATE ${codecs_LDFLAGS} m
    PKG_REQUIRES visum
    PKG_REQUIRES_PRIVATE ${codec_packages}
    PKG_LIBS -lm)
if(TARGET visum-ffmpeg)
    add_dependencies(visum-io visum-ffmpeg)
endif()
