/* A small job for tests of streams and of the driver: the mean of a planar image, which has to be
 * repacked and so needs scratch on every device. */
#ifndef VISUM_TESTS_MEASURE_H
#define VISUM_TESTS_MEASURE_H

#include <visum/visum.h>

typedef struct measure_job {
    visum_image image;   /* two planes, where the stream works */
    visum_image results; /* two means, then two deviations, in memory that the host can read */
} measure_job;

/* For a GPU stream the results are pinned. */
measure_job measure_create(visum_stream *stream, int64_t side);
void measure_destroy(measure_job *job);

/* These only queue work, on any stream of the job's device. */
visum_status measure_fill(visum_stream *stream, const measure_job *job, double value);
visum_status measure_mean(visum_stream *stream, const measure_job *job);

static inline int measured(const measure_job *job)
{
    return (int)((const double *)job->results.data)[1];
}

/* Fills, measures and waits. Any failure aborts. */
int measure_now(visum_stream *stream, const measure_job *job, double value);

#endif
