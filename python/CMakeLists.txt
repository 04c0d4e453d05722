# The Python package, which is whole in BUILD/python/visum. libvisum is linked into its module.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/visum)

file(GLOB sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(visum-python MODULE ${sources})
target_compile_definitions(visum-python PRIVATE Py_LIMITED_API=0x030b0000)
target_link_libraries(visum-python PRIVATE visum-static)
target_link_options(visum-python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(visum-python PROPERTIES OUTPUT_NAME _visum SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "")

file(GLOB files CONFIGURE_DEPENDS visum/*.py visum/*.pyi visum/py.typed)
add_custom_command(
    OUTPUT ${package}/_operations.pyi
    COMMAND ${CMAKE_COMMAND} -E copy ${files} ${package}
    COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package}
    DEPENDS visum-python write_stubs.py ${files}
    COMMENT "Gathering the Python package"
    VERBATIM)
add_custom_target(visum-package ALL DEPENDS ${package}/_operations.pyi)

install(TARGETS visum-python LIBRARY DESTINATION visum COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${files} ${package}/_operations.pyi DESTINATION visum COMPONENT python
        EXCLUDE_FROM_ALL)
