#include "core/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <visum/device.h>

#include "core/cpu.h"
#include "core/portable.h"
#include "core/status.h"
#include "core/system.h"

/* Some tens of microseconds: enough to catch the next pass of an operation without a system call.
 */
enum { SPINS = 1000 };

/* One visum_pool_run(), on its caller's stack. */
typedef struct task {
    visum_job job;
    const void *context;
    int64_t count;
    atomic_int_fast64_t next_job;
    int workers, joined;
    atomic_int helping;
    struct task *next;
} task;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    task *tasks;
    atomic_uint posts;
    int helpers;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .finished = PTHREAD_COND_INITIALIZER};

static pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;
static _Thread_local bool inside_job;
static atomic_int chosen_threads, default_threads;

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

static void run_jobs(task *work, int worker)
{
    inside_job = true;
    for (int64_t index; (index = atomic_fetch_add(&work->next_job, 1)) < work->count;)
        work->job(work->context, index, worker);
    inside_job = false;
}

static task *find_open_task(void)
{
    task *work = pool.tasks;
    while (work && (work->joined == work->workers || atomic_load(&work->next_job) >= work->count))
        work = work->next;
    return work;
}

/* Both of these are entered and left with the lock held. */

static void wait_for_post(void)
{
    const unsigned seen = atomic_load(&pool.posts);
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < SPINS && atomic_load(&pool.posts) == seen; i++)
        relax();
    pthread_mutex_lock(&pool.lock);
    while (atomic_load(&pool.posts) == seen)
        pthread_cond_wait(&pool.posted, &pool.lock);
}

static void help_with(task *work)
{
    const int worker = work->joined++;
    atomic_fetch_add(&work->helping, 1);
    pthread_mutex_unlock(&pool.lock);
    run_jobs(work, worker);
    pthread_mutex_lock(&pool.lock);
    /* The task may be gone as soon as the count reaches zero. */
    if (atomic_fetch_sub(&work->helping, 1) == 1)
        pthread_cond_broadcast(&pool.finished);
}

static void *helper_main(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        task *work = find_open_task();
        if (work)
            help_with(work);
        else
            wait_for_post();
    }
    return unused;
}

/* A forked child has none of the helpers, and may have other processors. */
static void reset_in_child(void)
{
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.finished, NULL);
    pool.tasks = NULL;
    pool.helpers = 0;
    atomic_store(&default_threads, 0);
}

static void install_fork_handler(void)
{
    visum_at_fork(NULL, NULL, reset_in_child);
}

static void post(task *work)
{
    pthread_once(&fork_handler_once, install_fork_handler);
    pthread_mutex_lock(&pool.lock);
    const int wanted = work->workers - 1;
    while (pool.helpers < wanted && visum_start_helper(helper_main))
        pool.helpers++;
    const bool wants_all = wanted >= pool.helpers;
    work->next = pool.tasks;
    pool.tasks = work;
    atomic_fetch_add(&pool.posts, 1);
    pthread_mutex_unlock(&pool.lock);
    if (wants_all)
        pthread_cond_broadcast(&pool.posted);
    for (int i = 0; !wants_all && i < wanted; i++)
        pthread_cond_signal(&pool.posted);
}

static void withdraw(task *work)
{
    for (int i = 0; i < SPINS && atomic_load(&work->helping); i++)
        relax();
    pthread_mutex_lock(&pool.lock);
    task **link = &pool.tasks;
    while (*link != work)
        link = &(*link)->next;
    *link = work->next;
    while (atomic_load(&work->helping))
        pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void visum_pool_run(int workers, int64_t count, visum_job job, const void *context)
{
    workers = (int)visum_min(workers, count);
    if (workers <= 1 || inside_job) {
        for (int64_t index = 0; index < count; index++)
            job(context, index, 0);
        return;
    }
    task work = {.job = job, .context = context, .count = count, .workers = workers, .joined = 1};
    post(&work);
    run_jobs(&work, 0);
    withdraw(&work);
}

static int find_default_threads(void)
{
    const char *text = getenv("VISUM_THREADS");
    if (text && *text) {
        char *end = NULL;
        const long count = strtol(text, &end, 10);
        if (!*end && count >= 1 && count <= VISUM_MAX_THREADS)
            return (int)count;
        visum_report(VISUM_LOG_WARNING, "VISUM_THREADS=%s is ignored: it must be from 1 to %d",
                     text, VISUM_MAX_THREADS);
    }
    return visum_min32(visum_cpu_count(), VISUM_MAX_THREADS);
}

int32_t visum_threads(void)
{
    int count = atomic_load(&chosen_threads);
    if (!count)
        count = atomic_load(&default_threads);
    if (!count) {
        pthread_once(&fork_handler_once, install_fork_handler);
        count = find_default_threads();
        atomic_store(&default_threads, count);
    }
    return count;
}

visum_status visum_set_threads(int32_t count)
{
    if (count < 0 || count > VISUM_MAX_THREADS)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "set_threads: count is %d; it must be from 1 to %d, or 0 for the default",
                          count, VISUM_MAX_THREADS);
    atomic_store(&chosen_threads, count);
    atomic_store(&default_threads, 0);
    return VISUM_OK;
}
