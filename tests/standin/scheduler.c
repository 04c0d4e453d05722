/* Runs the threads of a launch. Each runs as far ahead of its warp, and each warp as far ahead of
 * its block, as the barriers allow, upwards or downwards at random. So a missing barrier shows. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "standin/fiber.h"
#include "standin/standin.h"
#include "support/random.h"

enum { WARPS = STANDIN_MAX_THREADS / 32 };

typedef struct warp_state {
    uint32_t ready, at_barrier, exchanging; /* a bit for each lane */
    /* Two sets in turn, since a lane may reach the next exchange before the rest have read. */
    uint32_t values[2][32];
    int turn;
} warp_state;

struct standin_position standin_here;

static struct {
    const void *arguments;
    bool downwards;
    uint32_t ready_warps;
    warp_state warps[WARPS];
    fiber host, threads[STANDIN_MAX_THREADS];
} block;

void standin_fault(const char *format, ...)
{
    fputs("stand-in driver: ", stderr);
    if (standin_here.kernel)
        fprintf(stderr, "kernel %s, block %d, thread %d: ", standin_here.kernel->name,
                standin_here.block, standin_here.thread);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

#ifdef STANDIN_REPORTS_MISALIGNMENT
typedef struct source_location {
    const char *file;
    uint32_t line;
} source_location;

/* What -fsanitize=alignment calls, in a build that has no sanitizer's library. */
void __ubsan_handle_type_mismatch_v1_abort(const source_location *where, const void *address);
void __ubsan_handle_type_mismatch_v1_abort(const source_location *where, const void *address)
{
    standin_fault("misaligned access to %p at %s:%u", address, where->file, where->line);
}
#endif

static int first_of(uint32_t bits)
{
    return block.downwards ? 31 - __builtin_clz(bits) : __builtin_ctz(bits);
}

/* With no thread left that can run. */
static void open_barrier(void)
{
    for (int i = 0; 32 * i < standin_here.grid.threads; i++) {
        warp_state *warp = &block.warps[i];
        if (warp->exchanging)
            standin_fault("only lanes %08x of warp %d reach a shuffle, a vote or a warp barrier",
                          warp->exchanging, i);
        warp->ready = warp->at_barrier;
        warp->at_barrier = 0;
        block.ready_warps |= (uint32_t)(warp->ready != 0) << i;
    }
}

/* The host's fiber, once every thread has returned. */
static fiber *take_next_thread(void)
{
    int index = standin_here.thread / 32;
    if (!block.warps[index].ready) {
        block.ready_warps &= ~(1U << index);
        if (!block.ready_warps)
            open_barrier();
        if (!block.ready_warps)
            return &block.host;
        index = first_of(block.ready_warps);
    }
    const int lane = first_of(block.warps[index].ready);
    block.warps[index].ready &= ~(1U << lane);
    standin_here.thread = 32 * index + lane;
    return &block.threads[standin_here.thread];
}

static void yield(void)
{
    fiber *self = &block.threads[standin_here.thread], *next = take_next_thread();
    if (next != self)
        fiber_switch(self, next);
}

void standin_barrier(void)
{
    block.warps[standin_here.thread / 32].at_barrier |= 1U << standin_here.thread % 32;
    yield();
}

const uint32_t *standin_warp_exchange(uint32_t value)
{
    warp_state *warp = &block.warps[standin_here.thread / 32];
    uint32_t *values = warp->values[warp->turn];
    values[standin_here.thread % 32] = value;
    warp->exchanging |= 1U << standin_here.thread % 32;
    if (warp->exchanging == UINT32_MAX) {
        warp->ready = UINT32_MAX;
        warp->exchanging = 0;
        warp->turn ^= 1;
    }
    yield();
    return values;
}

static void thread_body(void)
{
    for (;;) {
        standin_here.kernel->run(block.arguments);
        yield();
    }
}

static bool toss(void)
{
    random_state random = {visum_standin.schedule};
    visum_standin.schedule = random_bits(&random);
    return visum_standin.schedule >> 63;
}

static void run_block(void)
{
    /* All start as if they were waiting at a barrier. */
    for (int left = standin_here.grid.threads, i = 0; left > 0; left -= 32, i++)
        block.warps[i].at_barrier = left >= 32 ? UINT32_MAX : (1U << left) - 1;
    block.downwards = toss();
    standin_here.thread = 0;
    fiber_switch(&block.host, take_next_thread());
}

void standin_run_kernel(const standin_kernel *kernel, standin_grid grid, const void *arguments)
{
    guarded_pages shared;
    if (!pages_map(&shared, grid.shared_bytes, 16))
        standin_fault("no memory for a launch");
    for (int i = 0; i < grid.threads; i++)
        if (!block.threads[i].body)
            fiber_create(&block.threads[i], thread_body);
    standin_here = (struct standin_position){.kernel = kernel, .grid = grid, .shared = shared.data};
    block.arguments = arguments;
    const bool last_first = toss();
    for (int32_t i = 0; i < grid.blocks; i++) {
        standin_here.block = last_first ? grid.blocks - 1 - i : i;
        pages_poison(&shared);
        run_block();
    }
    pages_unmap(&shared);
    standin_here.kernel = NULL;
}
