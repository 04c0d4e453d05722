# Shared and static libraries, and their installation.

include(CMakePackageConfigHelpers)

# Makes the targets NAME and NAME-static, which are installed as visum::NAME and visum::NAME-static,
# from the object libraries OBJECTS. SHARED and STATIC are what each links to, and PKG_* go in the
# pkg-config file.
function(visum_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESCRIPTION;PKG_REQUIRES;PKG_REQUIRES_PRIVATE;PKG_LIBS"
                          "OBJECTS;SHARED;STATIC")
    list(TRANSFORM arg_OBJECTS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
    add_library(${name} SHARED ${arg_OBJECTS})
    add_library(${name}-static STATIC ${arg_OBJECTS})
    target_link_libraries(${name} ${arg_SHARED})
    target_link_libraries(${name}-static ${arg_STATIC})
    # The pool's threads outlive a dlclose().
    target_link_options(${name} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
    foreach(target ${name} ${name}-static)
        add_library(visum::${target} ALIAS ${target})
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
        target_include_directories(${target} INTERFACE
                                   $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    endforeach()
    install(TARGETS ${name} ${name}-static EXPORT visum)

    file(RELATIVE_PATH pkg_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
         ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${PROJECT_BINARY_DIR}/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

function(visum_install_package)
    set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/visum)
    install(DIRECTORY include/visum TYPE INCLUDE)
    install(EXPORT visum NAMESPACE visum:: FILE visum-config.cmake DESTINATION ${destination})
    write_basic_package_version_file(visum-config-version.cmake COMPATIBILITY AnyNewerVersion)
    install(FILES ${PROJECT_BINARY_DIR}/visum-config-version.cmake DESTINATION ${destination})
endfunction()
