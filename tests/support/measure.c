#include "support/measure.h"

#include <string.h>

#include "support/devices.h"

measure_job measure_create(visum_stream *stream, int64_t side)
{
    measure_job job;
    must(visum_image_alloc(&job.image, visum_stream_allocator(stream), VISUM_U8, side, side, 1, 2));
    job.image.channels = 2;
    job.image.channel_stride = job.image.batch_stride;
    job.image.batch = 1;
    const bool on_gpu = visum_stream_gpu(stream) >= 0;
    must(visum_image_alloc(&job.results, on_gpu ? allocator_for(stream, VISUM_MEMORY_PINNED) : NULL,
                           VISUM_F64, 2, 2, 1, 1));
    memset(job.results.data, 0, (size_t)job.results.batch_stride);
    return job;
}

void measure_destroy(measure_job *job)
{
    must(visum_image_free(&job->image));
    must(visum_image_free(&job->results));
}

visum_status measure_fill(visum_stream *stream, const measure_job *job, double value)
{
    return visum_fill(stream, &job->image, &value, 1);
}

visum_status measure_mean(visum_stream *stream, const measure_job *job)
{
    visum_image mean, stddev;
    must(visum_image_crop(&mean, &job->results, 0, 0, 2, 1));
    must(visum_image_crop(&stddev, &job->results, 0, 1, 2, 1));
    return visum_mean_stddev(stream, &job->image, NULL, &mean, &stddev);
}

int measure_now(visum_stream *stream, const measure_job *job, double value)
{
    must(measure_fill(stream, job, value));
    must(measure_mean(stream, job));
    must(visum_stream_synchronize(stream));
    return measured(job);
}
