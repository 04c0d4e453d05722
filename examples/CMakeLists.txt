# This folder also builds by itself, against an installed visum.
cmake_minimum_required(VERSION 3.22)
project(visum-examples LANGUAGES C)
if(PROJECT_IS_TOP_LEVEL)
    find_package(visum 0.1 REQUIRED)
endif()

add_executable(denoise denoise.c)
target_link_libraries(denoise PRIVATE visum::visum-io)

add_executable(denoise-static denoise.c)
target_link_libraries(denoise-static PRIVATE visum::visum-io-static)

add_executable(demo demo.c)
target_link_libraries(demo PRIVATE visum::visum-io m)
