/* What only C can show of filters and warps: memory that is shared, streams, and lists. */
#include "core/move.h"
#include "core/op.h"
#include "support/guarded.h"
#include "support/unit.h"

static bool is_real_gpu(const visum_stream *stream)
{
    return visum_stream_gpu(stream) >= 0 && !standin();
}

static visum_image blank(visum_stream *stream, visum_type type, int64_t width, int64_t height,
                         int64_t channels)
{
    visum_image image;
    assert_ok(visum_image_alloc(&image, visum_stream_allocator(stream), type, width, height,
                                channels, 1));
    return image;
}

/* Dense, on the host; of u8, or of f32 with whole values. */
static visum_image scrambled(visum_type type, int64_t width, int64_t height, int64_t channels)
{
    const visum_image shape = visum_dense_image(type, width, height, channels, 1),
                      image = dense_host_image(&shape);
    uint32_t state = 1;
    for (int64_t i = 0; i < width * height * channels; i++) {
        state = state * 1664525 + 1013904223;
        visum_write_sample(image.data, i, type, (float)(state >> 24));
    }
    return image;
}

static void assert_holds(visum_stream *stream, const visum_image *image,
                         const visum_image *expected)
{
    visum_image found = dense_host_image(expected);
    assert_ok(visum_copy(stream, image, &found));
    assert_memory_equal(found.data, expected->data,
                        (size_t)(visum_row_bytes(&found) * found.height * found.batch));
    visum_image_free(&found);
}

static void free_all(visum_image *images, int count)
{
    for (int i = 0; i < count; i++)
        visum_image_free(&images[i]);
}

static void remap_refuses_an_overlap_before_any_write(void **state)
{
    visum_stream *stream = *state;
    visum_image host = scrambled(VISUM_U8, 4096, 65, 1), top, bottom;
    visum_image owned[] = {host, copy_to_device(stream, &host),
                           blank(stream, VISUM_F32, 4096, 64, 2)};
    assert_ok(visum_fill(stream, &owned[2], &(double){3}, 1));
    assert_ok(visum_image_crop(&top, &owned[1], 0, 0, 4096, 64));
    assert_ok(visum_image_crop(&bottom, &owned[1], 0, 1, 4096, 64));
    assert_refused(visum_remap(stream, &top, &owned[2], NULL, &top, NULL), VISUM_ERROR_ARGUMENT,
                   "overlap");
    assert_refused(visum_remap(stream, &top, &owned[2], NULL, &bottom, NULL), VISUM_ERROR_ARGUMENT,
                   "overlap");
    assert_holds(stream, &owned[1], &host);
    free_all(owned, VISUM_COUNT(owned));
}

/* Two pixels may reach into a third word, by where in a word they start. */
static void a_flow_reads_pixels_at_any_alignment(void **state)
{
    enum { SIDE = 12, STRIDE = 4 * SIDE + 1 };
    visum_stream *stream = *state;
    visum_image bytes = scrambled(VISUM_U8, (int64_t)STRIDE * SIDE, 1, 1);
    visum_image owned[] = {bytes, copy_to_device(stream, &bytes),
                           blank(stream, VISUM_F32, SIDE, SIDE, 2)};
    assert_ok(visum_fill(stream, &owned[2], (double[]){0.5, 0}, 2));
    visum_remap_options options = visum_remap_defaults();
    options.border = VISUM_BORDER_CONSTANT;
    for (int64_t channels = 1; channels <= 4; channels++) {
        visum_image src = owned[1], results[] = {blank(stream, VISUM_U8, SIDE, SIDE, channels),
                                                 scrambled(VISUM_U8, SIDE, SIDE, channels)};
        src.width = src.height = SIDE;
        src.row_stride = STRIDE;
        src.channels = src.pixel_stride = channels;
        for (int64_t i = 0; i < SIDE * channels * SIDE; i++) {
            const int64_t at = i % (SIDE * channels);
            const uint8_t *own = (uint8_t *)bytes.data + i / (SIDE * channels) * STRIDE + at;
            ((uint8_t *)results[1].data)[i] =
                (uint8_t)((own[0] + (at / channels + 1 < SIDE ? own[channels] : 0) + 1) / 2);
        }
        assert_ok(visum_warp_flow(stream, &src, &owned[2], results, &options));
        assert_holds(stream, results, &results[1]);
        free_all(results, VISUM_COUNT(results));
    }
    free_all(owned, VISUM_COUNT(owned));
}

static void warp_in_turn(visum_stream *stream, int kind, const visum_image *src,
                         const visum_image *dst)
{
    static const double matrix[] = {0.9, 0.1, 1.5, -0.01, 1.1, 0.3, 0.001, 0, 1};
    visum_warp_options options = visum_warp_defaults();
    options.matrix = (visum_matrix){matrix, 2 + kind % 2, 3};
    if (kind == 0)
        assert_ok(visum_warp_affine(stream, src, dst, &options));
    if (kind == 1)
        assert_ok(visum_warp_perspective(stream, src, dst, &options));
    if (kind == 2)
        assert_ok(visum_resize(stream, src, dst, NULL));
    if (kind == 3) {
        visum_image map = blank(stream, VISUM_F32, dst->width, dst->height, 2);
        assert_ok(visum_fill(stream, &map, (double[]){(double)src->width - 1.5, 4.25}, 2));
        assert_ok(visum_remap(stream, src, &map, NULL, dst, NULL));
        assert_ok(visum_stream_synchronize(stream));
        visum_image_free(&map);
    }
}

static void packed_floats_may_have_any_width_and_base(void **state)
{
    visum_stream *stream = *state, *reference = open_stream("cpu:reference");
    for (int64_t width = 125; width <= 135; width++) {
        visum_image host = scrambled(VISUM_F32, 6 * width + 1, 1, 3);
        visum_image owned[] = {host, copy_to_device(stream, &host),
                               scrambled(VISUM_F32, width, 5, 3),
                               blank(stream, VISUM_F32, width, 5, 3)};
        for (int i = 0; i < 8; i++) {
            visum_image src = owned[i % 2];
            src.data = visum_data_at(&src, 0, 1, 0);
            src.width = width;
            src.height = 6;
            src.row_stride = 12 * width;
            warp_in_turn(i % 2 ? stream : reference, i / 2, &src, &owned[2 + i % 2]);
            if (i % 2)
                assert_holds(stream, &owned[3], &owned[2]);
        }
        free_all(owned, VISUM_COUNT(owned));
    }
    visum_stream_destroy(reference);
}

static void each_call_keeps_its_own_taps(void **state)
{
    visum_stream *streams[] = {*state, open_stream(current_device())};
    const int64_t calls = visum_stream_gpu(streams[0]) >= 0 && standin() ? 20 : 1000;
    const visum_image host = visum_image_wrap((uint8_t[]){1, 2, 3, 4}, VISUM_U8, 4, 1, 1, 0);
    visum_image owned[] = {copy_to_device(streams[0], &host),
                           blank(streams[0], VISUM_U8, 4, calls, 1),
                           scrambled(VISUM_U8, 4, calls, 1)};
    double taps[3];
    visum_separable_filter_options options = visum_separable_filter_defaults();
    options.taps_x = (visum_list){taps, 3};
    options.border = VISUM_BORDER_CONSTANT;
    assert_ok(visum_stream_synchronize(streams[0]));
    for (int64_t i = 0; i < calls; i++) {
        visum_image row;
        memset(taps, 0, sizeof taps);
        taps[i % 2 * 2] = 1;
        assert_ok(visum_image_crop(&row, &owned[1], 0, i, 4, 1));
        assert_ok(visum_separable_filter(streams[i % 2], &owned[0], &row, &options));
        taps[0] = taps[1] = taps[2] = 9;
        memcpy(visum_data_at(&owned[2], i, 0, 0),
               i % 2 ? (uint8_t[]){2, 3, 4, 0} : (uint8_t[]){0, 1, 2, 3}, 4);
    }
    assert_ok(visum_stream_synchronize(streams[1]));
    assert_holds(streams[0], &owned[1], &owned[2]);
    visum_stream_destroy(streams[1]);
    free_all(owned, VISUM_COUNT(owned));
}

static void the_median_is_the_same_every_time(void **state)
{
    visum_stream *stream = *state, *reference = open_stream("cpu:reference");
    visum_image host = scrambled(VISUM_U8, 129, 67, 1);
    visum_image owned[] = {host, copy_to_device(stream, &host), dense_host_image(&host),
                           blank(stream, VISUM_U8, 129, 67, 1)};
    visum_median_blur_options options = visum_median_blur_defaults();
    for (options.window = 3; options.window <= 15; options.window += 2) {
        assert_ok(visum_median_blur(reference, &host, &owned[2], &options));
        for (int i = 0; i < (is_real_gpu(stream) ? 500 : 1); i++) {
            assert_ok(visum_fill(stream, &owned[3], &(double){i}, 1));
            assert_ok(visum_median_blur(stream, &owned[1], &owned[3], &options));
            assert_holds(stream, &owned[3], &owned[2]);
        }
    }
    visum_stream_destroy(reference);
    free_all(owned, VISUM_COUNT(owned));
}

static void a_pyramid_is_checked_whole_and_then_made(void **state)
{
    visum_stream *stream = *state;
    visum_image owned[] = {blank(stream, VISUM_U8, 9, 6, 3), blank(stream, VISUM_U8, 5, 3, 3),
                           blank(stream, VISUM_U8, 3, 2, 3), blank(stream, VISUM_U8, 1, 1, 3),
                           scrambled(VISUM_U8, 3, 2, 3)};
    for (int i = 0; i < 3; i++)
        assert_ok(visum_fill(stream, &owned[i], &(double){i ? 5 : 77}, 1));
    assert_refused(visum_pyramid(stream, owned, owned + 1, 3, NULL), VISUM_ERROR_SHAPE, "level 2");
    memset(owned[4].data, 5, 18);
    assert_holds(stream, &owned[2], &owned[4]);
    assert_ok(visum_pyramid(stream, owned, owned + 1, 2, NULL));
    memset(owned[4].data, 77, 18);
    assert_holds(stream, &owned[2], &owned[4]);
    free_all(owned, VISUM_COUNT(owned));
}

static void preprocess_takes_a_list_of_sizes(void **state)
{
    visum_stream *stream = *state;
    visum_image owned[] = {
        blank(stream, VISUM_U8, 9, 6, 1), blank(stream, VISUM_U8, 31, 70, 1), {0}};
    assert_ok(visum_image_alloc(&owned[2], visum_stream_allocator(stream), VISUM_F32, 2, 1, 1, 2));
    visum_image expected = visum_dense_image(VISUM_F32, 2, 1, 1, 2);
    expected.data = (float[]){10, 10, 200, 200};
    assert_ok(visum_fill(stream, &owned[0], &(double){10}, 1));
    assert_ok(visum_fill(stream, &owned[1], &(double){200}, 1));
    visum_preprocess_options options = visum_preprocess_defaults();
    options.scale = 1;
    assert_refused(visum_preprocess(stream, owned, NULL, 1, &owned[2], &options), VISUM_ERROR_SHAPE,
                   "it must have 1 image");
    assert_refused(visum_preprocess(stream, owned, NULL, 0, &owned[2], &options),
                   VISUM_ERROR_ARGUMENT, "no sources");
    assert_ok(visum_preprocess(stream, owned, NULL, 2, &owned[2], &options));
    assert_holds(stream, &owned[2], &expected);
    free_all(owned, VISUM_COUNT(owned));
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remap_refuses_an_overlap_before_any_write),
        cmocka_unit_test(a_flow_reads_pixels_at_any_alignment),
        cmocka_unit_test(packed_floats_may_have_any_width_and_base),
        cmocka_unit_test(each_call_keeps_its_own_taps),
        cmocka_unit_test(the_median_is_the_same_every_time),
        cmocka_unit_test(a_pyramid_is_checked_whole_and_then_made),
        cmocka_unit_test(preprocess_takes_a_list_of_sizes),
    };
    return run_on_each_device(tests);
}
