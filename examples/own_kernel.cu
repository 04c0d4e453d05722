/* A kernel of your own and visum's, on one stream and in one memory, with no wait between them.
 *
 *     nvcc own_kernel.cu $(pkg-config --cflags --libs visum) */
#include <stdio.h>
#include <stdlib.h>

#include <visum/visum.h>

enum { WIDTH = 640, HEIGHT = 480 };

static void check(visum_status status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", visum_last_error());
        exit(EXIT_FAILURE);
    }
}

static void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

/* One column in four is 200. */
__global__ void paint_stripes(unsigned char *pixels, size_t pitch)
{
    pixels[blockIdx.x * pitch + threadIdx.x] = threadIdx.x % 4 ? 0 : 200;
}

int main(void)
{
    cudaStream_t native;
    unsigned char *pixels;
    size_t pitch;
    check_cuda(cudaStreamCreate(&native));
    check_cuda(cudaMallocPitch(&pixels, &pitch, WIDTH, HEIGHT));

    visum_stream *stream;
    check(visum_stream_wrap(&stream, native, 0));
    visum_image stripes = visum_image_wrap(pixels, VISUM_U8, WIDTH, HEIGHT, 1, (int64_t)pitch);
    stripes.memory = VISUM_MEMORY_DEVICE;
    double mean, stddev;
    const visum_image mean_view = visum_image_wrap(&mean, VISUM_F64, 1, 1, 1, 0),
                      stddev_view = visum_image_wrap(&stddev, VISUM_F64, 1, 1, 1, 0);

    paint_stripes<<<HEIGHT, WIDTH, 0, native>>>(pixels, pitch);
    check_cuda(cudaGetLastError());
    check(visum_mean_stddev(stream, &stripes, NULL, &mean_view, &stddev_view));
    printf("mean %g\n", mean); /* the call has waited, since its results are in ordinary memory */

    visum_stream_destroy(stream);
    check_cuda(cudaFree(pixels));
    check_cuda(cudaStreamDestroy(native));
    return EXIT_SUCCESS;
}
