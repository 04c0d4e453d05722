/* What a C call on a 4x4 image costs the host, for bench/python_calls.py to load and subtract. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <visum/visum.h>

/* A burst is short enough that a GPU's queue never fills. */
enum { BURSTS = 21, CALLS = 100 };

static void check(visum_status status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", visum_last_error());
        exit(EXIT_FAILURE);
    }
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Dense, as the arrays of Python are. */
static visum_image allocate(visum_stream *stream, const visum_image *shape)
{
    visum_image image;
    check(visum_image_alloc_like(&image, visum_stream_allocator(stream), shape));
    image.row_stride = shape->row_stride;
    return image;
}

static double time_call(visum_stream *stream, const visum_op *op, const visum_image *src)
{
    const visum_image *inputs[2] = {src, NULL};
    visum_image results[2];
    const visum_image *outputs[2] = {&results[0], &results[1]};
    check(visum_op_shapes(op, inputs, NULL, results));
    for (int i = 0; i < op->output_count && i < 2; i++)
        results[i] = allocate(stream, &results[i]);
    double times[BURSTS];
    for (int burst = 0; burst < BURSTS; burst++) {
        const double start = microseconds();
        for (int call = 0; call < CALLS; call++)
            check(visum_op_run(op, stream, inputs, outputs, NULL));
        times[burst] = (microseconds() - start) / CALLS;
        check(visum_stream_synchronize(stream));
    }
    for (int i = 0; i < op->output_count && i < 2; i++)
        visum_image_free(&results[i]);
    qsort(times, BURSTS, sizeof *times, ascending);
    return times[BURSTS / 2];
}

/* In microseconds. A `legacy` stream is the default one of GPU 0, as PyTorch and CuPy use. */
VISUM_API double visum_call_cost(const char *operation, const char *device, int legacy);

double visum_call_cost(const char *operation, const char *device, int legacy)
{
    visum_stream *stream = NULL;
    check(legacy ? visum_stream_wrap(&stream, NULL, 0) : visum_stream_create(&stream, device));
    const visum_image shape = visum_image_wrap(NULL, VISUM_U8, 4, 4, 1, 0);
    visum_image src = allocate(stream, &shape);
    check(visum_fill(stream, &src, &(double){1}, 1));
    const double cost = time_call(stream, visum_op_find(operation), &src);
    visum_image_free(&src);
    visum_stream_destroy(stream);
    return cost;
}
