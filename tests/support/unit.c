#include "support/unit.h"

#include <stdio.h>

static const char *device;
static standin_resources live_before;

const char *current_device(void)
{
    return device;
}

static int set_up(void **state)
{
    if (standin())
        live_before = standin()->live;
    *state = open_stream(device);
    return 0;
}

static int tear_down(void **state)
{
    visum_stream_destroy(*state);
    if (standin() && memcmp(&standin()->live, &live_before, sizeof live_before) != 0) {
        print_error("the test has leaked resources of the driver\n");
        return -1;
    }
    return 0;
}

int run_tests_on_each_device(const struct CMUnitTest *tests, int count)
{
    enum { MAX_TESTS = 64 };
    struct CMUnitTest with_streams[MAX_TESTS];
    assert_in_range(count, 1, MAX_TESTS);
    for (int i = 0; i < count; i++)
        with_streams[i] = (struct CMUnitTest){tests[i].name, tests[i].test_func, set_up, tear_down};
    int failures = 0;
    for (const char *const *name = test_devices(); *name; name++) {
        device = *name;
        printf("On %s%s\n", device, strstr(device, "cuda") && standin() ? " (stand-in)" : "");
        failures += _cmocka_run_group_tests(device, with_streams, (size_t)count, NULL, NULL);
    }
    return failures;
}
