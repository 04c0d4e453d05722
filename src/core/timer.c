/* Timers: events on a GPU stream, the clock on a CPU stream. */
#include <stdlib.h>
#include <time.h>

#include "core/call.h"
#include "core/memory.h"

enum { START, STOP, MARKS };

struct visum_timer {
    visum_stream *stream;
    int marks_set;
    cu_event events[MARKS];
    struct timespec times[MARKS];
};

visum_status visum_timer_create(visum_timer **timer, visum_stream *stream)
{
    if (!timer)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "timer_create: timer is NULL");
    visum_timer *made = visum_new(sizeof *made);
    if (!made)
        return VISUM_ERROR_OUT_OF_MEMORY;
    made->stream = stream;
    visum_call call;
    visum_call_begin(&call, stream, "timer_create");
    for (int i = 0; i < MARKS && call.gpu && visum_call_live(&call); i++)
        visum_note(&call, VISUM_CU(cuEventCreate, &made->events[i], 0));
    const visum_status status = visum_call_end(&call);
    if (status < 0)
        visum_timer_destroy(made);
    else
        *timer = made;
    return status;
}

static visum_status set_mark(visum_timer *timer, int mark, const char *name)
{
    if (!timer || timer->marks_set < mark)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s: the timer %s", name,
                          timer ? "has not been started" : "is NULL");
    visum_call call;
    if (visum_call_begin(&call, timer->stream, name) && timer->events[mark] &&
        visum_call_may_wait(&call, "timing"))
        visum_note(&call, VISUM_CU(cuEventRecord, timer->events[mark], timer->stream->native));
    VISUM_TRY(visum_call_end(&call));
    clock_gettime(CLOCK_MONOTONIC, &timer->times[mark]);
    timer->marks_set = mark + 1;
    return VISUM_OK;
}

visum_status visum_timer_start(visum_timer *timer)
{
    return set_mark(timer, START, "timer_start");
}

visum_status visum_timer_stop(visum_timer *timer)
{
    return set_mark(timer, STOP, "timer_stop");
}

static visum_status read_events(const visum_timer *timer, double *seconds)
{
    float milliseconds = 0;
    VISUM_TRY(VISUM_CU(cuEventSynchronize, timer->events[STOP]));
    VISUM_TRY(
        VISUM_CU(cuEventElapsedTime, &milliseconds, timer->events[START], timer->events[STOP]));
    *seconds = milliseconds / 1e3;
    return VISUM_OK;
}

visum_status visum_timer_elapsed(visum_timer *timer, double *seconds)
{
    if (!timer || !seconds)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "timer_elapsed: %s is NULL",
                          timer ? "seconds" : "timer");
    if (timer->marks_set < MARKS)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "timer_elapsed: the timer has not been stopped");
    if (!timer->events[STOP]) {
        *seconds = (double)(timer->times[STOP].tv_sec - timer->times[START].tv_sec) +
                   (double)(timer->times[STOP].tv_nsec - timer->times[START].tv_nsec) / 1e9;
        return VISUM_OK;
    }
    visum_call call;
    if (visum_call_begin(&call, timer->stream, "timer_elapsed"))
        visum_note(&call, read_events(timer, seconds));
    return visum_call_end(&call);
}

void visum_timer_destroy(visum_timer *timer)
{
    if (!timer)
        return;
    visum_context_scope scope = {0};
    if (timer->events[START] &&
        visum_context_enter_to_release(timer->stream->device.context, &scope))
        for (int i = 0; i < MARKS && timer->events[i]; i++)
            visum_cu.cuEventDestroy(timer->events[i]);
    visum_context_leave(&scope);
    free(timer);
}
