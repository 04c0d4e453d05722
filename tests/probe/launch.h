/* The host's side of probe.cu. */
#ifndef VISUM_TESTS_PROBE_LAUNCH_H
#define VISUM_TESTS_PROBE_LAUNCH_H

#include "core/call.h"
#include "probe/probe.h"

/* Copies `memory` to the GPU, runs a kernel on it, and copies it back. */
visum_status run_probe(visum_stream *stream, const char *kernel, visum_grid grid, int32_t offence,
                       probe_memory *memory);

static inline visum_grid probe_grid(void)
{
    return (visum_grid){PROBE_BLOCKS, PROBE_THREADS, PROBE_THREADS * sizeof(uint32_t)};
}

#endif
