/* The median time of a call: by the clock, by events around launches, and by replaying a graph. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "bench.h"
#include "support/devices.h"
#include "support/graphs.h"

enum { MAX_BATCH_CALLS = 4096 };

static void call_slot(const void *context, int64_t index)
{
    const rotation *ring = context;
    run_workload(ring->work, ring->stream, &ring->slots[index % ring->count]);
}

static void spoil_slots(const void *context)
{
    rotation_spoil(context);
}

job rotation_job(const rotation *ring)
{
    return (job){call_slot, ring, ring->count, spoil_slots};
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double time_by_clock(job task, const method *how)
{
    const double deadline = seconds_now() + how->cpu_seconds;
    double times[BATCHES];
    int batches = 0;
    int64_t index = 0;
    do {
        const int64_t first = index;
        const double start = seconds_now();
        double elapsed = 0;
        do {
            task.call(task.context, index++);
            elapsed = seconds_now() - start;
        } while (elapsed < how->batch_seconds);
        times[batches++] = elapsed / (double)(index - first);
    } while (batches < BATCHES && seconds_now() < deadline);
    return median(times, batches);
}

static void call_series(job task, int64_t calls)
{
    for (int64_t index = 0; index < calls; index++)
        task.call(task.context, index);
}

/* One call goes first, untimed, so that the GPU is busy when the timing starts. */
static double time_batch(visum_stream *stream, job task, int64_t calls)
{
    visum_timer *timer = NULL;
    double seconds = 0;
    require(visum_timer_create(&timer, stream));
    task.call(task.context, task.period - 1);
    require(visum_timer_start(timer));
    call_series(task, calls);
    require(visum_timer_stop(timer));
    require(visum_timer_elapsed(timer, &seconds));
    visum_timer_destroy(timer);
    return seconds;
}

static double time_batches(visum_stream *stream, job task, int64_t calls)
{
    double times[BATCHES];
    for (int i = 0; i < BATCHES; i++)
        times[i] = time_batch(stream, task, calls) / (double)calls;
    return median(times, BATCHES);
}

/* Warms the job up, and gives a number of calls that makes whole rotations. */
static int64_t size_batch(visum_stream *stream, job task, const method *how)
{
    const double rotations = how->batch_seconds / time_batch(stream, task, task.period);
    const int64_t most = visum_div_up(MAX_BATCH_CALLS, task.period);
    return task.period * (int64_t)fmin(floor(rotations) + 1, (double)most);
}

double time_launches(visum_stream *stream, job task, const method *how)
{
    return time_batches(stream, task, size_batch(stream, task, how));
}

typedef struct replay {
    cu_result (*launch)(cu_graph_exec graph, cu_stream stream);
    test_graph graph;
    cu_stream stream;
} replay;

static void call_replay(const void *context, int64_t index)
{
    (void)index;
    const replay *again = context;
    require(visum_cu_status(again->launch(again->graph.executable, again->stream), "cuGraphLaunch",
                            __FILE__, __LINE__));
}

double time_replays(visum_stream *stream, job task, const method *how)
{
    const int64_t calls = size_batch(stream, task, how);
    replay again = {.stream = visum_stream_native(stream)};
    find_driver_function(&again.launch, "cuGraphLaunch");
    begin_capture(stream);
    call_series(task, calls);
    again.graph = end_capture(stream);
    if (task.spoil)
        task.spoil(task.context);
    const double seconds = time_batches(stream, (job){call_replay, &again, 1}, 1);
    destroy_graph(stream, again.graph);
    return seconds / (double)calls;
}
