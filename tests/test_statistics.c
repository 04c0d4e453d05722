/* min_max, sum, count_nonzero, norm, histogram and reduce: known answers on every device. */
#include <float.h>
#include <math.h>

#include "core/op.h"
#include "support/unit.h"

/* Where the stream works. Its elements are those of `pattern`, over and over. */
static visum_image repeating(visum_stream *stream, visum_type type, int64_t width, int64_t height,
                             const void *pattern, int64_t count)
{
    visum_image host = visum_dense_image(type, width, height, 1, 1);
    const int64_t size = visum_element_size(type);
    uint8_t *bytes = host.data = test_malloc((size_t)(width * height * size));
    for (int64_t i = 0; i < width * height; i++)
        memcpy(bytes + i * size, (const uint8_t *)pattern + i % count * size, (size_t)size);
    const visum_image image = copy_to_device(stream, &host);
    assert_ok(visum_stream_synchronize(stream));
    test_free(bytes);
    return image;
}

static visum_image constant(visum_stream *stream, visum_type type, int64_t width, int64_t height,
                            double value)
{
    visum_image image;
    assert_ok(visum_image_alloc(&image, visum_stream_allocator(stream), type, width, height, 1, 1));
    assert_ok(visum_fill(stream, &image, &value, 1));
    return image;
}

static visum_image paint(visum_stream *stream, const visum_image *parent, int64_t x, int64_t y,
                         int64_t width, int64_t height, double value)
{
    visum_image view;
    assert_ok(visum_image_crop(&view, parent, x, y, width, height));
    assert_ok(visum_fill(stream, &view, &value, 1));
    return view;
}

static visum_image vector(void *values, visum_type type, int64_t width)
{
    return visum_image_wrap(values, type, width, 1, 1, 0);
}

static void check_real(double got, double expected)
{
    if (!(got == expected || (isnan(got) && isnan(expected)) ||
          fabs(got - expected) <= 4 * DBL_EPSILON * fmin(fabs(expected), DBL_MAX)))
        fail_msg("got %.17g, expected %.17g", got, expected);
}

typedef struct extremes {
    double min, max;
    int64_t min_at[2], max_at[2];
} extremes;

/* It frees `src`, as the next two do. */
static void check_extremes(visum_stream *stream, visum_image src, const visum_image *mask,
                           extremes expected)
{
    extremes got;
    const visum_image min = vector(&got.min, VISUM_F64, 1), max = vector(&got.max, VISUM_F64, 1);
    const visum_image min_at = vector(got.min_at, VISUM_S64, 2);
    const visum_image max_at = vector(got.max_at, VISUM_S64, 2);
    assert_ok(visum_min_max(stream, &src, mask, &min, &max, &min_at, &max_at));
    assert_memory_equal(&got, &expected, sizeof got);
    visum_image_free(&src);
}

/* The bits of the result. */
static uint64_t sum_of(visum_stream *stream, visum_image src, visum_type type)
{
    uint64_t bits = 0;
    const visum_image sum = vector(&bits, type, 1);
    assert_ok(visum_sum(stream, &src, NULL, &sum));
    visum_image_free(&src);
    return bits;
}

static void check_norms(visum_stream *stream, visum_image src, const visum_image *other, double l1,
                        double l2, double inf)
{
    const double expected[] = {l1, l2, inf};
    visum_norm_options options = visum_norm_defaults();
    for (options.kind = VISUM_NORM_L1; options.kind <= VISUM_NORM_INF; options.kind++) {
        double got = -1;
        const visum_image norm = vector(&got, VISUM_F64, 1);
        assert_ok(visum_norm(stream, &src, other, NULL, &norm, &options));
        check_real(got, expected[options.kind]);
    }
    visum_image_free(&src);
}

static void extremes_skip_nan_and_take_the_first(void **state)
{
    const extremes none = {0, 0, {-1, -1}, {-1, -1}};
    for (int64_t width = 4; width <= 4000; width *= 10) {
        check_extremes(*state, repeating(*state, VISUM_F32, width, 2, (float[]){NAN, 3, 1, 1}, 4),
                       NULL, (extremes){1, 3, {2, 0}, {1, 0}});
        check_extremes(*state, repeating(*state, VISUM_F32, width, 2, (float[]){-0.0F, 0}, 2), NULL,
                       (extremes){0, 0, {0, 0}, {0, 0}});
        check_extremes(*state, repeating(*state, VISUM_F32, width, 2, (float[]){NAN, INFINITY}, 2),
                       NULL, (extremes){INFINITY, INFINITY, {1, 0}, {1, 0}});
        check_extremes(*state, constant(*state, VISUM_F32, width, 2, NAN), NULL, none);
        check_extremes(*state, constant(*state, VISUM_F16, width, 2, NAN), NULL, none);
        visum_image mask = constant(*state, VISUM_U8, width, 2, 0);
        check_extremes(*state, constant(*state, VISUM_U8, width, 2, 7), &mask, none);
        visum_image_free(&mask);
    }
}

static void extremes_are_found_across_the_parts_of_a_large_image(void **state)
{
    static const visum_type types[] = {VISUM_U8, VISUM_S16, VISUM_F32, VISUM_F64};
    for (int i = 0; i < VISUM_COUNT(types); i++) {
        const visum_image src = constant(*state, types[i], 1001, 300, 50);
        paint(*state, &src, 700, 140, 301, 160, 9);
        paint(*state, &src, 1000, 299, 1, 1, 99);
        check_extremes(*state, src, NULL, (extremes){9, 99, {700, 140}, {1000, 299}});
    }
}

static void wide_integers_are_compared_exactly(void **state)
{
    const int64_t close[] = {INT64_MAX - 1, INT64_MAX, INT64_MAX - 2};
    check_extremes(*state, repeating(*state, VISUM_S64, 99, 1, close, 3), NULL,
                   (extremes){0x1p63, 0x1p63, {2, 0}, {1, 0}});
}

static void integer_sums_are_exact_or_saturate(void **state)
{
    visum_stream *on = *state;
    assert_int_equal(sum_of(on, constant(on, VISUM_S32, 5, 1, 2e9), VISUM_S64), 10000000000);
    assert_int_equal(sum_of(on, constant(on, VISUM_U16, 2000000, 1, 40000), VISUM_S64),
                     80000000000);
    assert_int_equal(sum_of(on, constant(on, VISUM_S8, 999, 301, -128), VISUM_S64), -38489472);
    const int64_t swings[] = {INT64_MAX, INT64_MAX, -INT64_MAX, 1 - INT64_MAX};
    assert_int_equal(sum_of(on, repeating(on, VISUM_S64, 400, 1, swings, 4), VISUM_S64), 100);
    assert_int_equal(sum_of(on, constant(on, VISUM_S64, 3, 1, 0x1p62), VISUM_S64), INT64_MAX);
    assert_int_equal(sum_of(on, constant(on, VISUM_S64, 3, 1, -0x1p62), VISUM_S64), INT64_MIN);
    assert_int_equal(sum_of(on, constant(on, VISUM_U64, 3, 1, 0x1p63), VISUM_U64), UINT64_MAX);
}

static void check_real_sum(visum_stream *stream, const double *pattern, int count, double expected)
{
    const visum_image src = repeating(stream, VISUM_F64, count, 64, pattern, count);
    check_real(visum_double_from_bits(sum_of(stream, src, VISUM_F64)), expected);
}

static void float_sums_do_not_overflow_on_the_way(void **state)
{
    check_real_sum(*state, (double[]){0x1p1023, 0x1p1023, -0x1p1023, -0x1.fcp1022}, 4, 0x1p1022);
    check_real_sum(*state, (double[]){-DBL_MAX}, 1, -DBL_MAX);
    check_real_sum(*state, (double[]){1, INFINITY}, 2, INFINITY);
    check_real_sum(*state, (double[]){-INFINITY, INFINITY}, 2, NAN);
}

static void norms_neither_overflow_nor_vanish(void **state)
{
    visum_stream *on = *state;
    check_norms(on, constant(on, VISUM_F64, 16, 16, -0x1p900), NULL, 0x1p908, 0x1p904, 0x1p900);
    check_norms(on, constant(on, VISUM_F64, 16, 16, 0x1p-900), NULL, 0x1p-892, 0x1p-896, 0x1p-900);
    check_norms(on, repeating(on, VISUM_F32, 99, 9, (float[]){1, NAN, 5}, 3), NULL, NAN, NAN, NAN);
    check_norms(on, repeating(on, VISUM_F32, 20, 20, (float[]){3, -4}, 2), NULL, 1400, sqrt(5000),
                4);
    static const visum_type types[] = {VISUM_S8, VISUM_S16, VISUM_S32};
    for (int i = 0; i < VISUM_COUNT(types); i++) {
        const double span = ldexp(1, 8 << i) - 1;
        visum_image highest = constant(on, types[i], 400, 400, span);
        check_norms(on, constant(on, types[i], 400, 400, -span), &highest, span * 160000,
                    span * 400, span);
        visum_image_free(&highest);
    }
}

static void nan_is_not_zero_and_minus_zero_is(void **state)
{
    visum_image src = repeating(*state, VISUM_F32, 100, 3, (float[]){0, -0.0F, NAN, 0x1p-149F}, 4);
    int64_t count = 0;
    const visum_image result = vector(&count, VISUM_S64, 1);
    assert_ok(visum_count_nonzero(*state, &src, NULL, &result));
    assert_int_equal(count, 150);
    visum_image_free(&src);
}

static void a_histogram_sees_only_its_view(void **state)
{
    visum_image masks = constant(*state, VISUM_U8, 77, 6, 0);
    const visum_image mask = paint(*state, &masks, 3, 1, 10, 4, 255);
    for (int x = 0; x < 2 * 18; x++) {
        visum_image parent = constant(*state, VISUM_U8, 40, 6, 9);
        const visum_image view = paint(*state, &parent, x / 2, 1, 10, 4, 1);
        int64_t counts[256], expected[256] = {0, 40};
        const visum_image result = vector(counts, VISUM_S64, 256);
        assert_ok(visum_histogram(*state, &view, x % 2 ? &mask : NULL, &result, NULL));
        assert_memory_equal(counts, expected, sizeof counts);
        visum_image_free(&parent);
    }
    visum_image_free(&masks);
}

static void check_bins(visum_stream *stream, visum_image src, double low, double high,
                       const int64_t expected[4])
{
    const visum_histogram_options options = {sizeof options, 4, low, high};
    int64_t counts[4];
    const visum_image result = vector(counts, VISUM_S64, 4);
    assert_ok(visum_histogram(stream, &src, NULL, &result, &options));
    assert_memory_equal(counts, expected, sizeof counts);
    visum_image_free(&src);
}

static void the_last_edge_counts_for_floats_alone(void **state)
{
    const float reals[] = {0, 0.25F, 1, 1, 1.001F, -0.001F, NAN, INFINITY};
    check_bins(*state, repeating(*state, VISUM_F32, 800, 300, reals, 8), 0, 0,
               (int64_t[]){30000, 30000, 0, 60000});
    const int16_t wholes[] = {INT16_MIN, -1, 0, 7, 8, INT16_MAX};
    check_bins(*state, repeating(*state, VISUM_S16, 60, 1, wholes, 6), 0, 0,
               (int64_t[]){10, 10, 30, 10});
    check_bins(*state, repeating(*state, VISUM_S16, 60, 1, wholes, 6), 0, 8,
               (int64_t[]){10, 0, 0, 10});
}

static double reduced(visum_stream *stream, const visum_image *src, visum_reduce_options options,
                      visum_type type, int64_t index)
{
    const bool to_row = options.to == VISUM_REDUCE_TO_ROW;
    visum_image dst = constant(stream, type, to_row ? src->width : 1, to_row ? 1 : src->height, 1);
    assert_ok(visum_reduce(stream, src, &dst, &options));
    visum_image host = copy_to_host(stream, &dst);
    const double value = visum_load_double(
        visum_element_at(&host, 0, to_row ? 0 : index, to_row ? index : 0, 0), 0, type);
    visum_image_free(&host);
    visum_image_free(&dst);
    return value;
}

static void lines_skip_nan_and_do_not_overflow(void **state)
{
    visum_image floats = repeating(*state, VISUM_F32, 2, 2, (float[]){NAN, NAN, -2, NAN}, 4);
    visum_reduce_options options = visum_reduce_defaults();
    options.op = VISUM_REDUCE_MAX;
    check_real(reduced(*state, &floats, options, VISUM_F32, 0), -2);
    check_real(reduced(*state, &floats, options, VISUM_F32, 1), NAN);
    options.to = VISUM_REDUCE_TO_COLUMN;
    check_real(reduced(*state, &floats, options, VISUM_F32, 0), NAN);
    check_real(reduced(*state, &floats, options, VISUM_F32, 1), -2);
    visum_image_free(&floats);

    visum_image tall = constant(*state, VISUM_U16, 3, 70000, 65535);
    check_real(reduced(*state, &tall, visum_reduce_defaults(), VISUM_S64, 2), 65535.0 * 70000);
    visum_image_free(&tall);
}

static void mismatches_are_named(void **state)
{
    visum_image a = constant(*state, VISUM_U8, 4, 3, 1), b = constant(*state, VISUM_U8, 5, 3, 1);
    visum_image c = constant(*state, VISUM_F32, 4, 3, 1);
    double value = 0;
    const visum_image result = vector(&value, VISUM_F64, 1);
    assert_refused(visum_norm(*state, &a, &b, NULL, &result, NULL), VISUM_ERROR_SHAPE,
                   "other is 5x3 with 1 channel, but src is 4x3");
    assert_refused(visum_norm(*state, &a, &c, NULL, &result, NULL), VISUM_ERROR_TYPE,
                   "other has type f32, but src has u8");
    assert_refused(visum_sum(*state, &a, NULL, &result), VISUM_ERROR_TYPE, "it must be s64");
    const visum_histogram_options backwards = {sizeof backwards, 1, 5, 5};
    assert_refused(visum_histogram(*state, &a, NULL, &result, &backwards), VISUM_ERROR_ARGUMENT,
                   "low is 5 and high is 5");
    visum_image_free(&a);
    visum_image_free(&b);
    visum_image_free(&c);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extremes_skip_nan_and_take_the_first),
        cmocka_unit_test(extremes_are_found_across_the_parts_of_a_large_image),
        cmocka_unit_test(wide_integers_are_compared_exactly),
        cmocka_unit_test(integer_sums_are_exact_or_saturate),
        cmocka_unit_test(float_sums_do_not_overflow_on_the_way),
        cmocka_unit_test(norms_neither_overflow_nor_vanish),
        cmocka_unit_test(nan_is_not_zero_and_minus_zero_is),
        cmocka_unit_test(a_histogram_sees_only_its_view),
        cmocka_unit_test(the_last_edge_counts_for_floats_alone),
        cmocka_unit_test(lines_skip_nan_and_do_not_overflow),
        cmocka_unit_test(mismatches_are_named),
    };
    return run_on_each_device(tests);
}
