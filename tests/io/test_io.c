/* What libvisum-io offers C callers and the command line cannot reach: views, memory, options. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include <visum/io.h>

enum { WIDTH = 5, HEIGHT = 3, CHANNELS = 3, COUNT = WIDTH * HEIGHT * CHANNELS };

static char path[] = "/tmp/visum-test-io-XXXXXX";

static int create_file(void **state)
{
    (void)state;
    return close(mkstemp(path));
}

static int remove_file(void **state)
{
    (void)state;
    return unlink(path);
}

static uint16_t sample(const visum_image *image, int64_t x, int64_t y, int64_t channel)
{
    return *(const uint16_t *)((const char *)image->data + y * image->row_stride +
                               x * image->pixel_stride + channel * image->channel_stride);
}

static visum_status write_as(const visum_image *image, const char *format)
{
    visum_write_options options = visum_write_defaults();
    options.format = format;
    return visum_image_write(image, path, &options);
}

static void assert_round_trip(const visum_image *view, const char *format)
{
    visum_image back;
    assert_int_equal(write_as(view, format), VISUM_OK);
    assert_int_equal(visum_image_read(&back, path, NULL), VISUM_OK);
    assert_int_equal(back.type, VISUM_U16);
    assert_int_equal(back.width, view->width);
    assert_int_equal(back.height, view->height);
    for (int64_t y = 0; y < back.height; y++)
        for (int64_t x = 0; x < back.width; x++)
            for (int64_t c = 0; c < back.channels; c++)
                assert_int_equal(sample(&back, x, y, c), sample(view, x, y, c % view->channels));
    visum_image_free(&back);
}

static void any_layout_is_written(void **state)
{
    (void)state;
    uint16_t samples[COUNT];
    for (int i = 0; i < COUNT; i++)
        samples[i] = (uint16_t)(i * 1237 + 1);
    const visum_image packed = visum_image_wrap(samples, VISUM_U16, WIDTH, HEIGHT, CHANNELS, 0);
    visum_image crop, upside_down = packed, bgr = packed, planar = packed, repeated = packed,
                      green = packed;
    assert_int_equal(visum_image_crop(&crop, &packed, 1, 1, 3, 2), VISUM_OK);
    upside_down.data = &samples[COUNT - WIDTH * CHANNELS];
    upside_down.row_stride = -packed.row_stride;
    bgr.data = &samples[2];
    bgr.channel_stride = -packed.channel_stride;
    planar.pixel_stride = sizeof *samples;
    planar.row_stride = WIDTH * planar.pixel_stride;
    planar.channel_stride = HEIGHT * planar.row_stride;
    repeated.row_stride = 0;
    green.data = &samples[1];
    green.channels = 1;

    const visum_image *views[] = {&packed, &crop, &upside_down, &bgr, &planar, &repeated, &green};
    for (size_t i = 0; i < sizeof views / sizeof(void *); i++) {
        assert_round_trip(views[i], "png");
        assert_round_trip(views[i], "ppm");
    }
}

static void bad_views_are_refused(void **state)
{
    (void)state;
    uint16_t samples[COUNT] = {0};
    const visum_image good = visum_image_wrap(samples, VISUM_U16, 2, 2, 1, 0);
    visum_image on_gpu = good, batch = good, wide = good, is_signed = good, odd = good,
                no_data = good;
    on_gpu.memory = VISUM_MEMORY_DEVICE;
    batch.batch = 2;
    wide.channels = 5;
    is_signed.type = VISUM_S16;
    odd.row_stride = 5;
    no_data.data = NULL;
    assert_int_equal(write_as(&on_gpu, "png"), VISUM_ERROR_WRONG_MEMORY);
    assert_int_equal(write_as(&batch, "png"), VISUM_ERROR_SHAPE);
    assert_int_equal(write_as(&wide, "png"), VISUM_ERROR_SHAPE);
    assert_int_equal(write_as(&is_signed, "png"), VISUM_ERROR_TYPE);
    assert_int_equal(write_as(&odd, "png"), VISUM_ERROR_ARGUMENT);
    assert_int_equal(write_as(&no_data, "png"), VISUM_ERROR_ARGUMENT);
    assert_int_equal(write_as(NULL, "png"), VISUM_ERROR_ARGUMENT);
    assert_int_equal(visum_image_check_write(&no_data, "/tmp/visum-unwritten.png", NULL), VISUM_OK);
}

static void memory_is_decoded_and_a_failure_leaves_the_image(void **state)
{
    (void)state;
    static const char pgm[] = "P2 2 1 65535 7 9";
    visum_image image;
    assert_int_equal(visum_image_decode(&image, pgm, strlen(pgm), NULL), VISUM_OK);
    const visum_image before = image;
    assert_int_equal(visum_image_decode(&image, pgm, strlen(pgm) - 1, NULL), VISUM_ERROR_FORMAT);
    assert_int_equal(visum_image_decode(&image, NULL, 0, NULL), VISUM_ERROR_FORMAT);
    assert_int_equal(visum_image_read(&image, "", NULL), VISUM_ERROR_FILE);
    assert_memory_equal(&image, &before, sizeof image);
    assert_int_equal(sample(&image, 1, 0, 0), 9);
    visum_image_free(&image);
}

static void options_of_other_releases(void **state)
{
    (void)state;
    static const char pgm[] = "P2 2 1 255 7 9";
    struct {
        visum_read_options known;
        int64_t added;
    } newer = {.added = 1};
    visum_read_init(&newer.known, sizeof newer);
    newer.known.max_pixels = 1;
    visum_image image;
    assert_int_equal(visum_image_decode(&image, pgm, strlen(pgm), &newer.known), VISUM_ERROR_LIMIT);
    newer.added = 1;
    assert_int_equal(visum_image_decode(&image, pgm, strlen(pgm), &newer.known),
                     VISUM_ERROR_ARGUMENT);
    const visum_read_options unset = {0};
    assert_int_equal(visum_image_decode(&image, pgm, strlen(pgm), &unset), VISUM_ERROR_ARGUMENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_layout_is_written),
        cmocka_unit_test(bad_views_are_refused),
        cmocka_unit_test(memory_is_decoded_and_a_failure_leaves_the_image),
        cmocka_unit_test(options_of_other_releases),
    };
    return cmocka_run_group_tests(tests, create_file, remove_file);
}
