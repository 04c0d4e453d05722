/* cmocka, with assertions about statuses and a way to run tests on each device. */
#ifndef VISUM_TESTS_UNIT_H
#define VISUM_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "core/status.h"
#include "support/devices.h"

static inline void check_status(visum_status status, visum_status expected, const char *words,
                                const char *file, int line)
{
    if (status == expected && strstr(visum_last_error(), words))
        return;
    print_error("expected %s \"%s\"; got %s \"%s\"\n", visum_status_name(expected), words,
                visum_status_name(status), visum_last_error());
    _fail(file, line);
}

#define assert_ok(status) check_status(status, VISUM_OK, "", __FILE__, __LINE__)

/* That a call gives this error, with these words in its message. */
#define assert_refused(status, error, words) check_status(status, error, words, __FILE__, __LINE__)

/* The name of the device that run_on_each_device() has reached. */
const char *current_device(void);

/* Runs an array of cmocka tests on each of test_devices(); `*state` is a new stream in each test.
 * On the stand-in, a test that leaves any of the driver's resources behind fails. Returns how many
 * failed. */
#define run_on_each_device(tests) run_tests_on_each_device(tests, VISUM_COUNT(tests))
int run_tests_on_each_device(const struct CMUnitTest *tests, int count);

#endif
