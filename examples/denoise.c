/* Denoises a photo, on the GPU if there is one. */
#include <stdio.h>
#include <stdlib.h>

#include <visum/io.h>
#include <visum/visum.h>

static void check(visum_status status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", visum_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: denoise NOISY CLEAN\n", stderr);
        return EXIT_FAILURE;
    }
    visum_stream *stream;
    visum_image photo, src, dst;
    check(visum_image_read(&photo, argv[1], NULL));
    check(visum_stream_create(&stream, "auto")); /* or "cpu", "cuda", "cuda:1" */
    check(visum_image_alloc_like(&src, visum_stream_allocator(stream), &photo));
    check(visum_image_alloc_like(&dst, visum_stream_allocator(stream), &photo));

    check(visum_copy(stream, &photo, &src));
    check(visum_denoise(stream, &src, &dst, NULL));
    check(visum_copy(stream, &dst, &photo)); /* a copy to ordinary memory waits */
    check(visum_image_write(&photo, argv[2], NULL));

    visum_image_free(&photo);
    visum_image_free(&src);
    visum_image_free(&dst);
    visum_stream_destroy(stream);
    return EXIT_SUCCESS;
}
