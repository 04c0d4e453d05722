/* The devices that a test program runs on. */
#ifndef VISUM_TESTS_DEVICES_H
#define VISUM_TESTS_DEVICES_H

#include <stdbool.h>

#include <visum/visum.h>

#include "standin/control.h"

enum {
    ON_CPU = 1,    /* each instruction set, and the reference */
    ON_GPU = 2,    /* a real GPU, and the stand-in */
    ON_STANDIN = 4 /* the stand-in alone */
};

enum { EXIT_SKIPPED = 77 };

/* For the start of main(), on one line: CMake reads that line, and runs the program once for each
 * kind, with VISUM_TEST_DEVICES set to cpu, gpu or standin. Without that variable the program gets
 * all of the kinds that are there. If none is, it exits as skipped. */
void choose_devices(int kinds);

/* The names of the chosen devices, ended by NULL. */
const char *const *test_devices(void);

/* NULL unless the driver that visum has loaded is the stand-in. */
standin_control *standin(void);

/* An entry point of that driver, into the function pointer at `function`. */
void find_driver_function(void *function, const char *symbol);

/* For steps that only prepare a test: an error prints its message and aborts. */
void must(visum_status status);

visum_stream *open_stream(const char *device);

/* The allocator for a kind of memory, on the stream's GPU. */
const visum_allocator *allocator_for(const visum_stream *stream, visum_memory memory);

/* A copy of `image` where the stream works, or in pageable memory. Free it with visum_image_free().
 */
visum_image copy_to_device(visum_stream *stream, const visum_image *image);
visum_image copy_to_host(visum_stream *stream, const visum_image *image);

#endif
