/* Eight threads run every operation at once, each on a stream of its own, and get the serial bytes.
 * They go round once, or for as many seconds as VISUM_SOAK_SECONDS says. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "support/placed.h"
#include "support/unit.h"

enum { THREADS = 8, MAX_CASES = 512 };

static test_case cases[MAX_CASES];
static int case_count;
static time_t deadline;
static atomic_long calls, mistakes;

static void *go_round(void *number)
{
    visum_stream *stream = open_stream(current_device());
    /* Threads start in pairs, so that some meet in one operation and some in different ones. */
    const int first = *(int *)number / 2 * 2 * case_count / THREADS;
    for (int i = 0; i < case_count || time(NULL) < deadline; i++) {
        placed_case placed = place_case(&cases[(first + i) % case_count], stream, false);
        for (int again = 0; again < (i < case_count ? 1 : 20); again++, calls++)
            mistakes += run_case(&placed, stream) < 0;
        mistakes += !has_right_results(&placed);
        remove_case(&placed);
    }
    visum_stream_destroy(stream);
    return NULL;
}

static void every_thread_gets_the_serial_bytes(void **state)
{
    const bool is_standin = visum_stream_gpu(*state) >= 0 && standin();
    const char *seconds = getenv("VISUM_SOAK_SECONDS");
    case_count = 0;
    for (int64_t round = 0; round < (seconds ? 4 : 1); round++)
        for (int op = 0; tested_op(op); op++)
            if (!is_standin || standin_can_run(tested_op(op)))
                draw_solved_case(&cases[case_count++], tested_op(op), 7 * round,
                                 is_standin ? 0.002 : 1);
    deadline = seconds ? time(NULL) + strtol(seconds, NULL, 10) : 0;
    calls = mistakes = 0;

    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, go_round, &numbers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < case_count; i++)
        free_case(&cases[i]);
    release_tested_ops();
    print_message("%ld calls\n", (long)calls);
    assert_int_equal(mistakes, 0);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_thread_gets_the_serial_bytes)};
    return run_on_each_device(tests);
}
