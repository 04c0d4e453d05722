/* What `make demo` runs: adds noise to a clean photo, removes it, says how well that went, and
 * marks the faces. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <visum/io.h>
#include <visum/visum.h>

static const double added_sigma = 25;

static void check(visum_status status)
{
    if (status < 0) {
        fprintf(stderr, "demo: %s\n", visum_last_error());
        exit(EXIT_FAILURE);
    }
}

static void print_warning(void *context, visum_log_level level, const char *message)
{
    (void)context;
    if (level == VISUM_LOG_WARNING)
        fprintf(stderr, "demo: %s\n", message);
}

static visum_image alloc_like(const visum_image *model, const visum_allocator *allocator)
{
    visum_image image;
    check(visum_image_alloc_like(&image, allocator, model));
    return image;
}

static uint8_t *row_of(const visum_image *image, int64_t y)
{
    return (uint8_t *)image->data + y * image->row_stride;
}

/* By Box and Muller's method. */
static double random_normal(unsigned short seed[3])
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

static void add_noise(const visum_image *clean, const visum_image *noisy)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int64_t y = 0; y < clean->height; y++) {
        for (int64_t i = 0; i < clean->width * clean->channels; i++) {
            double value = row_of(clean, y)[i] + added_sigma * random_normal(seed);
            row_of(noisy, y)[i] = (uint8_t)rint(fmin(fmax(value, 0), 255));
        }
    }
}

static double psnr(const visum_image *clean, const visum_image *other)
{
    double squares = 0;
    for (int64_t y = 0; y < clean->height; y++)
        for (int64_t i = 0; i < clean->width * clean->channels; i++)
            squares += pow(row_of(clean, y)[i] - row_of(other, y)[i], 2);
    double count = (double)(clean->width * clean->height * clean->channels);
    return 10 * log10(255 * 255 * count / squares);
}

static void print_device(const visum_stream *stream)
{
    visum_device_info info = {.size = sizeof info};
    check(visum_device_describe(&info, visum_stream_gpu(stream) < 0 ? "cpu" : "cuda"));
    printf("device:    %s (%s, %s)\n", info.name, info.model, info.architecture);
}

static double estimate_noise(visum_stream *stream, const visum_image *src)
{
    double sigma = 0;
    visum_image result = visum_image_wrap(&sigma, VISUM_F64, 1, 1, 1, 0);
    check(visum_estimate_noise(stream, src, &result));
    return sigma;
}

/* Returns seconds. A first call loads GPU code and allocates scratch, so the second is timed. */
static double time_denoise(visum_stream *stream, const visum_image *src, const visum_image *dst)
{
    visum_timer *timer;
    double seconds;
    check(visum_timer_create(&timer, stream));
    check(visum_denoise(stream, src, dst, NULL));
    check(visum_timer_start(timer));
    check(visum_denoise(stream, src, dst, NULL));
    check(visum_timer_stop(timer));
    check(visum_timer_elapsed(timer, &seconds));
    visum_timer_destroy(timer);
    return seconds;
}

/* The frame stays on the device, and so do the boxes between the two steps. */
static void mark_faces(visum_stream *stream, const visum_image *frame)
{
    visum_cascade *cascade;
    visum_image boxes;
    int64_t count = 0;
    const visum_image on_host = visum_image_wrap(&count, VISUM_S64, 1, 1, 1, 0);
    visum_draw_rectangles_options lines = visum_draw_rectangles_defaults();
    lines.thickness = 3;
    check(visum_cascade_load(&cascade, "frontalface_default"));
    check(visum_image_alloc(&boxes, visum_stream_allocator(stream), VISUM_S32, 4, 100, 1, 1));
    check(visum_detect(stream, cascade, frame, &boxes, &on_host, NULL, NULL, NULL));
    check(visum_draw_rectangles(stream, frame, &boxes, frame, &lines));
    printf("faces:     %d\n", (int)count);
    visum_image_free(&boxes);
    visum_cascade_destroy(cascade);
}

static void process(const visum_image *noisy, const visum_image *denoised,
                    const visum_image *marked)
{
    visum_stream *stream;
    check(visum_stream_create(&stream, "auto"));
    print_device(stream);
    visum_image src = alloc_like(noisy, visum_stream_allocator(stream));
    visum_image dst = alloc_like(noisy, visum_stream_allocator(stream));
    check(visum_copy(stream, noisy, &src));
    printf("noise:     %.1f estimated, %.1f added\n", estimate_noise(stream, &src), added_sigma);
    printf("time:      %.2f ms for %dx%d pixels\n", 1000 * time_denoise(stream, &src, &dst),
           (int)src.width, (int)src.height);
    check(visum_copy(stream, &dst, denoised));
    mark_faces(stream, &dst);
    check(visum_copy(stream, &dst, marked));
    visum_image_free(&src);
    visum_image_free(&dst);
    visum_stream_destroy(stream);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: demo PHOTO NOISY_OUTPUT DENOISED_OUTPUT FACES_OUTPUT\n", stderr);
        return EXIT_FAILURE;
    }
    visum_set_log_handler(print_warning, NULL);
    visum_image clean;
    check(visum_image_read(&clean, argv[1], NULL));
    if (clean.type != VISUM_U8 || clean.channels % 2 == 0)
        check(visum_set_error(VISUM_ERROR_TYPE, "%s must have 8 bits and no alpha", argv[1]));

    visum_image noisy = alloc_like(&clean, NULL), denoised = alloc_like(&clean, NULL),
                marked = alloc_like(&clean, NULL);
    add_noise(&clean, &noisy);
    process(&noisy, &denoised, &marked);
    check(visum_image_write(&noisy, argv[2], NULL));
    check(visum_image_write(&denoised, argv[3], NULL));
    check(visum_image_write(&marked, argv[4], NULL));
    printf("noisy:     PSNR %.2f dB, %s\n", psnr(&clean, &noisy), argv[2]);
    printf("denoised:  PSNR %.2f dB, %s\n", psnr(&clean, &denoised), argv[3]);
    printf("marked:    %s\n", argv[4]);

    visum_image_free(&clean);
    visum_image_free(&noisy);
    visum_image_free(&denoised);
    visum_image_free(&marked);
    return EXIT_SUCCESS;
}
