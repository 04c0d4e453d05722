/* nlmeans: known answers, and windows too large for the differential tests. The Python tests hold
 * it against OpenCV. */
#include <math.h>

#include "core/image.h"
#include "support/random.h"
#include "support/unit.h"

static const visum_type types[] = {VISUM_U8, VISUM_U16, VISUM_F32};

/* From `level` up, by less than `spread`. */
static visum_image noisy_image(visum_type type, int64_t width, int64_t height, int64_t channels,
                               float level, float spread)
{
    random_state random = {1};
    visum_image image;
    must(visum_image_alloc(&image, NULL, type, width, height, channels, 1));
    for (int64_t y = 0; y < height; y++)
        for (int64_t i = 0; i < width * channels; i++)
            visum_store_sample(visum_element_at(&image, 0, y, 0, 0), i, type,
                               level + spread * (float)random_unit(&random));
    return image;
}

static float sample(const visum_image *image, int64_t y, int64_t i)
{
    return visum_load_sample(visum_element_at(image, 0, y, 0, 0), i, image->type);
}

static visum_image filter(visum_stream *stream, const visum_image *image,
                          const visum_nlmeans_options *options)
{
    visum_image src = copy_to_device(stream, image), dst = copy_to_device(stream, image);
    assert_ok(visum_nlmeans(stream, &src, &dst, options));
    const visum_image result = copy_to_host(stream, &dst);
    visum_image_free(&src);
    visum_image_free(&dst);
    return result;
}

/* Frees both. */
static void assert_scaled(visum_image *result, visum_image *expected, float scale)
{
    for (int64_t y = 0; y < result->height; y++)
        for (int64_t i = 0; i < result->width * result->channels; i++)
            assert_int_equal(visum_float_bits(sample(result, y, i)),
                             visum_float_bits(sample(expected, y, i) * scale));
    visum_image_free(result);
    visum_image_free(expected);
}

static visum_nlmeans_options windows(int32_t patch, int32_t search, double h)
{
    visum_nlmeans_options options = visum_nlmeans_defaults();
    options.patch = patch;
    options.search = search;
    options.h = h;
    return options;
}

static void a_constant_stays(void **state)
{
    for (int i = 0; i < VISUM_COUNT(types); i++) {
        visum_image image = noisy_image(types[i], 9, 5, i + 1, 77, 0);
        visum_image result = filter(*state, &image, NULL);
        assert_scaled(&result, &image, 1);
    }
}

static void no_strength_changes_nothing(void **state)
{
    const visum_nlmeans_options options = windows(7, 5, 0);
    for (int i = 0; i < VISUM_COUNT(types); i++) {
        visum_image image = noisy_image(types[i], 20, 11, 1, 0, 255);
        visum_image result = filter(*state, &image, &options);
        assert_scaled(&result, &image, 1);
    }
}

static void large_windows_match_the_reference(void **state)
{
    static const struct {
        visum_type type;
        int32_t width, height, channels, patch, search;
        visum_norm_kind norm;
        float h;
    } cases[] = {
        {VISUM_U8, 1, 1, 1, 7, 21, VISUM_NORM_L2, 10},
        {VISUM_U8, 3, 3, 3, 7, 21, VISUM_NORM_L2, 10},
        {VISUM_U8, 35, 70, 1, 7, 21, VISUM_NORM_L2, 10},
        {VISUM_U8, 35, 20, 2, 7, 21, VISUM_NORM_L2, 25},
        {VISUM_U8, 9, 30, 4, 5, 21, VISUM_NORM_L2, 1e30F}, /* the longest table, the largest sums */
        {VISUM_U8, 3, 2, 1, 3, 255, VISUM_NORM_L2, 10},
        {VISUM_U8, 70, 9, 4, 63, 3, VISUM_NORM_L2, 10},
        {VISUM_U16, 5, 3, 2, 1, 41, VISUM_NORM_L1, 1e30F},
        {VISUM_F32, 70, 9, 1, 19, 3, VISUM_NORM_L2, 10},
        {VISUM_F32, 7, 9, 3, 7, 21, VISUM_NORM_L1, 30},
    };
    visum_stream *reference = open_stream("cpu:reference");
    for (int i = 0; i < VISUM_COUNT(cases); i++) {
        visum_nlmeans_options options = windows(cases[i].patch, cases[i].search, cases[i].h);
        options.norm = cases[i].norm;
        visum_image image =
            noisy_image(cases[i].type, cases[i].width, cases[i].height, cases[i].channels,
                        cases[i].type == VISUM_U16 ? 65500 : 225, 30);
        visum_image result = filter(*state, &image, &options);
        visum_image expected = filter(reference, &image, &options);
        assert_scaled(&result, &expected, 1);
        visum_image_free(&image);
    }
    visum_stream_destroy(reference);
}

static void floats_work_at_any_scale(void **state)
{
    static const float scales[] = {0x1p-100F, 0x1p100F};
    for (int i = 0; i < VISUM_COUNT(scales); i++) {
        const visum_nlmeans_options plain = windows(3, 5, 10),
                                    scaled = windows(3, 5, 10.0 * scales[i]);
        visum_image image = noisy_image(VISUM_F32, 12, 7, 2, 100, 30);
        visum_image scaled_image =
            noisy_image(VISUM_F32, 12, 7, 2, 100 * scales[i], 30 * scales[i]);
        visum_image expected = filter(*state, &image, &plain);
        visum_image result = filter(*state, &scaled_image, &scaled);
        assert_true(sample(&expected, 3, 3) != sample(&image, 3, 3));
        assert_scaled(&result, &expected, scales[i]);
        visum_image_free(&image);
        visum_image_free(&scaled_image);
    }
}

static void nan_and_infinity_stay_where_they_are(void **state)
{
    const visum_nlmeans_options options = windows(3, 7, 10);
    visum_image image = noisy_image(VISUM_F32, 16, 9, 1, 100, 30);
    *(float *)visum_element_at(&image, 0, 4, 4, 0) = NAN;
    *(float *)visum_element_at(&image, 0, 4, 11, 0) = -INFINITY;
    visum_image result = filter(*state, &image, &options);
    assert_true(isnan(sample(&result, 4, 4)) && sample(&result, 4, 11) == -INFINITY);
    for (int64_t y = 0; y < image.height; y++)
        for (int64_t x = 0; x < image.width; x++)
            if (isfinite(sample(&image, y, x)))
                assert_true(sample(&result, y, x) >= 100 && sample(&result, y, x) <= 130);
    visum_image_free(&image);
    visum_image_free(&result);
}

static void impossible_options_are_named(void **state)
{
    static const double strengths[] = {1, 2};
    visum_nlmeans_options too_many = visum_nlmeans_defaults();
    too_many.h_channels = (visum_list){strengths, 2};
    const struct {
        visum_nlmeans_options options;
        visum_status status;
        const char *words;
    } cases[] = {
        {windows(7, 21, -1), VISUM_ERROR_ARGUMENT, "nlmeans: h is -1"},
        {windows(7, 21, NAN), VISUM_ERROR_ARGUMENT, "h is nan"},
        {windows(0, 21, 3), VISUM_ERROR_ARGUMENT, "patch is 0; it must be from 1 to 63"},
        {windows(7, 10000, 3), VISUM_ERROR_LIMIT, "search is 10000; it must be from 1 to 255"},
        {too_many, VISUM_ERROR_SHAPE, "h_channels has 2 values"},
    };
    visum_image image = noisy_image(VISUM_U8, 4, 4, 1, 0, 9);
    visum_image src = copy_to_device(*state, &image), dst = copy_to_device(*state, &image);
    for (int i = 0; i < VISUM_COUNT(cases); i++)
        assert_refused(visum_nlmeans(*state, &src, &dst, &cases[i].options), cases[i].status,
                       cases[i].words);
    assert_refused(visum_nlmeans(*state, &src, &src, NULL), VISUM_ERROR_ARGUMENT, "overlaps");
    assert_refused(visum_nlmeans_color(*state, &src, &dst, NULL), VISUM_ERROR_SHAPE,
                   "has 1 channel; it must have 3 or 4");
    visum_image_free(&src);
    visum_image_free(&dst);
    visum_image_free(&image);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_stays),
        cmocka_unit_test(no_strength_changes_nothing),
        cmocka_unit_test(large_windows_match_the_reference),
        cmocka_unit_test(floats_work_at_any_scale),
        cmocka_unit_test(nan_and_infinity_stay_where_they_are),
        cmocka_unit_test(impossible_options_are_named),
    };
    return run_on_each_device(tests) != 0;
}
