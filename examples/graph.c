/* Captures a pipeline in a CUDA graph, and replays it for each frame: one launch for all its steps.
 *
 *     cc graph.c -I/usr/local/cuda/include $(pkg-config --cflags --libs visum) -lcuda */
#include <stdio.h>
#include <stdlib.h>

#include <cuda.h>

#include <visum/visum.h>

static void check(visum_status status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", visum_last_error());
        exit(EXIT_FAILURE);
    }
}

static void check_cuda(CUresult result)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "CUDA's error %d\n", result);
        exit(EXIT_FAILURE);
    }
}

typedef struct pipeline {
    visum_image frame, sum; /* pinned, so that nothing waits for them */
    visum_image on_gpu, blurred;
} pipeline;

static void run(visum_stream *stream, const pipeline *images)
{
    check(visum_copy(stream, &images->frame, &images->on_gpu));
    check(visum_median_blur(stream, &images->on_gpu, &images->blurred, NULL));
    check(visum_sum(stream, &images->blurred, NULL, &images->sum));
}

static CUgraphExec capture(visum_stream *stream, const pipeline *images)
{
    CUgraph graph;
    CUgraphExec ready;
    run(stream, images); /* loads the kernels */
    check(visum_stream_synchronize(stream));
    check_cuda(cuStreamBeginCapture(visum_stream_native(stream), CU_STREAM_CAPTURE_MODE_GLOBAL));
    run(stream, images);
    check_cuda(cuStreamEndCapture(visum_stream_native(stream), &graph));
    check_cuda(cuGraphInstantiateWithFlags(&ready, graph, 0));
    check_cuda(cuGraphDestroy(graph));
    return ready;
}

int main(void)
{
    visum_stream *stream, *cpu;
    const visum_allocator *pinned;
    pipeline images;
    CUdevice device;
    CUcontext context;
    check(visum_stream_create(&stream, "cuda:0"));
    check(visum_stream_create(&cpu, "cpu"));
    check_cuda(cuDeviceGet(&device, 0));
    check_cuda(cuDevicePrimaryCtxRetain(&context, device));
    check_cuda(cuCtxPushCurrent(context));
    check(visum_native_allocator(&pinned, VISUM_MEMORY_PINNED, 0));
    check(visum_image_alloc(&images.frame, pinned, VISUM_U8, 100, 100, 1, 1));
    check(visum_image_alloc(&images.sum, pinned, VISUM_S64, 1, 1, 1, 1));
    check(visum_image_alloc_like(&images.on_gpu, visum_stream_allocator(stream), &images.frame));
    check(visum_image_alloc_like(&images.blurred, visum_stream_allocator(stream), &images.frame));

    CUgraphExec graph = capture(stream, &images);
    for (int level = 1; level <= 3; level++) {
        check(visum_fill(cpu, &images.frame, &(double){level}, 1)); /* where a camera would */
        check_cuda(cuGraphLaunch(graph, visum_stream_native(stream)));
        check(visum_stream_synchronize(stream));
        printf("sum %lld\n", (long long)*(const int64_t *)images.sum.data);
    }

    check_cuda(cuGraphExecDestroy(graph));
    visum_image_free(&images.frame);
    visum_image_free(&images.sum);
    visum_image_free(&images.on_gpu);
    visum_image_free(&images.blurred);
    visum_stream_destroy(cpu);
    visum_stream_destroy(stream);
    return EXIT_SUCCESS;
}
