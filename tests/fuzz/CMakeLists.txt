# Targets for libFuzzer, which tests/test_fuzz.py runs.

# Coverage guides it through parsers, checks and drivers. Loops over pixels would only get slower.
foreach(objects visum-objects visum-io-objects)
    get_target_property(sources ${objects} SOURCES)
    list(FILTER sources EXCLUDE REGEX "(_ref|modules)\\.c$")
    set_property(SOURCE ${sources} TARGET_DIRECTORY ${objects}
                 APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endforeach()

foreach(name arguments cascade expression photo y4m)
    add_executable(fuzz_${name} ${name}.c)
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${name} PRIVATE visum-test-modules visum-test-support visum-io-static)
    add_dependencies(fuzz_${name} visum-standin)
endforeach()
