/* The thread pool. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/pool.h"
#include "support/scenario.h"
#include "support/unit.h"

enum { MAX_JOBS = 500, MAX_WORKERS = 9 };

typedef struct tally {
    int workers;
    bool nests;
    atomic_int runs[MAX_JOBS], busy[MAX_WORKERS], mistakes;
} tally;

static int count_mistakes(int workers, int jobs, bool nests);

static void tally_job(const void *context, int64_t index, int worker)
{
    tally *books = (tally *)context;
    if (worker < 0 || worker >= books->workers || books->busy[worker]++) {
        books->mistakes++;
        return;
    }
    books->runs[index]++;
    if (index % 16 == 0)
        sched_yield();
    if (books->nests)
        books->mistakes += count_mistakes(4, 20, false);
    books->busy[worker]--;
}

static int count_mistakes(int workers, int jobs, bool nests)
{
    tally books = {.workers = workers, .nests = nests};
    visum_pool_run(workers, jobs, tally_job, &books);
    for (int i = 0; i < MAX_JOBS; i++)
        books.mistakes += books.runs[i] != (i < jobs);
    return books.mistakes;
}

static void each_job_runs_once_on_a_worker_of_its_own(void **state)
{
    (void)state;
    const int counts[] = {0, 1, 2, 7, MAX_JOBS};
    for (int workers = 1; workers <= MAX_WORKERS; workers++)
        for (int i = 0; i < VISUM_COUNT(counts); i++)
            assert_int_equal(count_mistakes(workers, counts[i], false), 0);
}

static void jobs_may_start_jobs(void **state)
{
    (void)state;
    assert_int_equal(count_mistakes(4, 100, true), 0);
}

typedef struct meeting {
    pthread_barrier_t barrier;
    atomic_int hear_signals;
} meeting;

static void meet(const void *context, int64_t index, int worker)
{
    (void)index;
    (void)worker;
    meeting *all = (meeting *)context;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    all->hear_signals += !sigismember(&blocked, SIGTERM);
    pthread_barrier_wait(&all->barrier);
}

/* It returns only if that many threads really run at once. */
static void hold_meeting(int workers)
{
    meeting all = {0};
    pthread_barrier_init(&all.barrier, NULL, (unsigned)workers);
    visum_pool_run(workers, workers, meet, &all);
    pthread_barrier_destroy(&all.barrier);
    assert_int_equal(all.hear_signals, 1);
}

static void hold_meetings(void)
{
    for (int round = 0; round < 100; round++)
        hold_meeting(2 + round * 5 % (MAX_WORKERS - 1));
}

static void workers_run_at_once_and_leave_signals_to_the_caller(void **state)
{
    (void)state;
    hold_meetings();
}

static atomic_int started;
static atomic_bool stop;

static void *keep_calling(void *mistakes)
{
    started++;
    for (int round = 0; round < 50 || !stop; round++)
        *(atomic_int *)mistakes += count_mistakes(2 + round % 4, 40, false);
    return NULL;
}

static void callers_share_the_pool_while_the_process_forks(void **state)
{
    (void)state;
    pthread_t callers[4];
    atomic_int mistakes = 0;
    for (int i = 0; i < VISUM_COUNT(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, keep_calling, &mistakes), 0);
    /* A thread allocates as it starts, and ASan's allocator would stay locked in the child. */
    while (started < VISUM_COUNT(callers))
        sched_yield();
    for (int i = 0; i < 5; i++)
        mistakes += run_forked(hold_meetings) != 0;
    stop = true;
    for (int i = 0; i < VISUM_COUNT(callers); i++)
        pthread_join(callers[i], NULL);
    assert_int_equal(mistakes, 0);
}

static void confine_to_one_processor(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(visum_threads(), 1);
}

static void the_count_follows_the_setting_and_then_affinity(void **state)
{
    (void)state;
    unsetenv("VISUM_THREADS");
    assert_ok(visum_set_threads(37));
    assert_int_equal(visum_threads(), 37);
    assert_ok(visum_set_threads(0));
    assert_true(visum_threads() >= 1);
    assert_int_equal(run_forked(confine_to_one_processor), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_runs_once_on_a_worker_of_its_own),
        cmocka_unit_test(jobs_may_start_jobs),
        cmocka_unit_test(workers_run_at_once_and_leave_signals_to_the_caller),
        cmocka_unit_test(callers_share_the_pool_while_the_process_forks),
        cmocka_unit_test(the_count_follows_the_setting_and_then_affinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
