/* mean_stddev: known answers on every device, and images large enough to be summed in parts. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/op.h"
#include "support/random.h"
#include "support/unit.h"

/* In host memory. */
typedef struct results {
    double *means, *stddevs;
} results;

static visum_image new_image(visum_type type, int64_t width, int64_t height, int64_t channels,
                             int64_t batch)
{
    visum_image image;
    assert_ok(visum_image_alloc(&image, NULL, type, width, height, channels, batch));
    return image;
}

/* A rectangle of a parent image, which keeps its alignment on every device. */
typedef struct region {
    const visum_image *parent; /* NULL for no image */
    int64_t x, y, width, height;
} region;

static region whole(const visum_image *image)
{
    return image ? (region){image, 0, 0, image->width, image->height} : (region){0};
}

static const visum_image *place(visum_stream *stream, region of, visum_image *copy,
                                visum_image *view)
{
    if (!of.parent)
        return NULL;
    const visum_image *parent = of.parent;
    if (visum_stream_gpu(stream) >= 0) {
        assert_ok(visum_image_alloc_like(copy, visum_stream_allocator(stream), parent));
        assert_ok(visum_copy(stream, parent, copy));
        parent = copy;
    }
    assert_ok(visum_image_crop(view, parent, of.x, of.y, of.width, of.height));
    return view;
}

static visum_image vector_over(double *values, const visum_image *src)
{
    visum_image vector = visum_dense_image(VISUM_F64, src->channels, 1, 1, src->batch);
    vector.data = values;
    return vector;
}

static results measure(visum_stream *stream, region src, region mask)
{
    const size_t count = (size_t)(src.parent->channels * src.parent->batch);
    double *values = test_malloc(2 * count * sizeof *values);
    const results got = {values, values + count};
    const visum_image mean = vector_over(got.means, src.parent);
    const visum_image stddev = vector_over(got.stddevs, src.parent);
    visum_image copies[2] = {{0}}, views[2];
    if (visum_mean_stddev(stream, place(stream, src, &copies[0], &views[0]),
                          place(stream, mask, &copies[1], &views[1]), &mean, &stddev) < 0)
        fail_msg("%s", visum_last_error());
    visum_image_free(&copies[0]);
    visum_image_free(&copies[1]);
    return got;
}

static void check_value(double got, double expected, double tolerance)
{
    if (!(got == expected || (isnan(got) && isnan(expected)) || fabs(got - expected) <= tolerance))
        fail_msg("got %.17g, expected %.17g", got, expected);
}

/* For one channel. `tolerance` is relative. */
static void check(visum_stream *stream, const visum_image *src, const visum_image *mask,
                  double mean, double stddev, double tolerance)
{
    const results got = measure(stream, whole(src), whole(mask));
    const double scale = fmax(fabs(mean), stddev);
    check_value(got.means[0], mean, tolerance ? tolerance * scale : 0);
    check_value(got.stddevs[0], stddev, tolerance ? tolerance * stddev : 0);
    test_free(got.means);
}

/* An image whose elements are those of `pattern`, over and over. */
static visum_image repeating(visum_type type, int64_t width, int64_t height, const void *pattern,
                             int64_t count)
{
    const visum_image image = new_image(type, width, height, 1, 1);
    const int size = visum_element_size(type);
    for (int64_t y = 0; y < height; y++)
        for (int64_t x = 0; x < width; x++)
            memcpy(visum_element_at(&image, 0, y, x, 0),
                   (const uint8_t *)pattern + (y * width + x) % count * size, (size_t)size);
    return image;
}

static void check_repeating(visum_stream *stream, visum_type type, const void *pattern,
                            int64_t count, double mean, double stddev, double tolerance)
{
    for (int64_t repeats = 1; repeats < 100000; repeats *= 41) {
        visum_image image = repeating(type, count * repeats, 1, pattern, count);
        check(stream, &image, NULL, mean, stddev, tolerance);
        visum_image_free(&image);
    }
}

static void wide_integers_do_not_overflow(void **state)
{
    check_repeating(*state, VISUM_S32, (int32_t[]){2000000000}, 1, 2e9, 0, 0);
    check_repeating(*state, VISUM_S32, (int32_t[]){INT32_MIN, INT32_MAX}, 2, -0.5, 0x1p31 - 0.5,
                    DBL_EPSILON);
    check_repeating(*state, VISUM_U32, (uint32_t[]){UINT32_MAX, UINT32_MAX - 1}, 2, 0x1p32 - 1.5,
                    0.5, 0);
    check_repeating(*state, VISUM_S16, (int16_t[]){INT16_MAX, INT16_MIN}, 2, -0.5, 32767.5,
                    DBL_EPSILON);
    check_repeating(*state, VISUM_S8, (int8_t[]){-128, -126}, 2, -127, 1, 0);
    check_repeating(*state, VISUM_U64, (uint64_t[]){0, UINT64_MAX}, 2, 0x1p63, 0x1p63, 1e-14);
    check_repeating(*state, VISUM_S64, (int64_t[]){INT64_MIN, 0}, 2, -0x1p62, 0x1p62, 1e-14);
}

static void a_constant_has_no_deviation_in_any_shape(void **state)
{
    static const int64_t widths[] = {2000000, 1000, 25};
    for (int i = 0; i < VISUM_COUNT(widths); i++) {
        visum_image image =
            repeating(VISUM_U16, widths[i], 2000000 / widths[i], (uint16_t[]){40000}, 1);
        check(*state, &image, NULL, 40000, 0, 0);
        visum_image_free(&image);
    }
    visum_image white = repeating(VISUM_U8, 3000000, 1, (uint8_t[]){255}, 1);
    check(*state, &white, NULL, 255, 0, 0);
    visum_image_free(&white);
    check_repeating(*state, VISUM_F64, (double[]){0.1}, 1, 0.1, 0, 0);
}

static void an_offset_costs_no_accuracy(void **state)
{
    check_repeating(*state, VISUM_F32, (float[]){1e6F, 1e6F + 1}, 2, 1e6 + 0.5, 0.5, 1e-14);
    check_repeating(*state, VISUM_F64, (double[]){1e15, 1e15 + 1}, 2, 1e15 + 0.5, 0.5, 1e-14);
}

static void squares_of_doubles_neither_overflow_nor_vanish(void **state)
{
    check_repeating(*state, VISUM_F64, (double[]){DBL_MAX, -DBL_MAX}, 2, 0, DBL_MAX, 1e-13);
    check_repeating(*state, VISUM_F64, (double[]){1e-300, 3e-300}, 2, 2e-300, 1e-300, 1e-13);
    check_repeating(*state, VISUM_F64, (double[]){0, 2e-300}, 2, 1e-300, 1e-300, 1e-13);
    check_repeating(*state, VISUM_F64, (double[]){1e-300, 1, 2e300, 2e300}, 4, 1e300, 1e300, 1e-13);
}

static void nan_and_infinity_spread(void **state)
{
    check_repeating(*state, VISUM_F32, (float[]){NAN, 3, 1, 1}, 4, NAN, NAN, 0);
    check_repeating(*state, VISUM_F32, (float[]){INFINITY, 3}, 2, INFINITY, NAN, 0);
    check_repeating(*state, VISUM_F64, (double[]){3, -INFINITY}, 2, -INFINITY, NAN, 0);
    check_repeating(*state, VISUM_F16, (uint16_t[]){0x7c00, 0xfc00}, 2, NAN, NAN, 0);
}

static void masked_pixels_do_not_count(void **state)
{
    visum_image src = repeating(VISUM_F32, 303, 100, (float[]){NAN, 1e6F, 1e6F + 4}, 3);
    visum_image mask = repeating(VISUM_U8, 303, 100, (uint8_t[]){0, 128, 1}, 3);
    visum_image empty = repeating(VISUM_U8, 303, 100, (uint8_t[]){0}, 1);
    check(*state, &src, &mask, 1e6 + 2, 2, 1e-14);
    check(*state, &src, &empty, 0, 0, 0);
    check(*state, &mask, &empty, 0, 0, 0);
    visum_image_free(&src);
    visum_image_free(&mask);
    visum_image_free(&empty);
}

static void a_view_excludes_its_surroundings(void **state)
{
    for (int64_t x = 0; x < 18; x++) {
        visum_image parent = repeating(VISUM_U8, 70, 6, (uint8_t[]){9}, 1);
        visum_image mask = repeating(VISUM_U8, 200, 4, (uint8_t[]){1}, 1);
        const region ones = {&parent, x, 1, x % 2 ? 10 : 50, 4};
        for (int64_t y = 1; y <= ones.height; y++)
            memset(visum_element_at(&parent, 0, y, x, 0), 1, (size_t)ones.width);
        for (int masked = 0; masked < 2; masked++) {
            const results got =
                measure(*state, ones, (region){masked ? &mask : NULL, 3, 0, ones.width, 4});
            check_value(got.means[0], 1, 0);
            check_value(got.stddevs[0], 0, 0);
            test_free(got.means);
        }
        visum_image_free(&parent);
        visum_image_free(&mask);
    }
}

static void each_of_70000_images_gets_its_result(void **state)
{
    visum_image batch = new_image(VISUM_U16, 2, 1, 1, 70000);
    for (int64_t n = 0; n < batch.batch; n++) {
        uint16_t *pixels = (uint16_t *)visum_element_at(&batch, n, 0, 0, 0);
        pixels[0] = (uint16_t)(n / 2);
        pixels[1] = (uint16_t)(n / 2 + n % 7 * 2);
    }
    const results got = measure(*state, whole(&batch), whole(NULL));
    for (int64_t n = 0; n < batch.batch; n++) {
        const int64_t mean = n / 2 + n % 7;
        check_value(got.means[n], (double)mean, 0);
        check_value(got.stddevs[n], (double)(n % 7), 0);
    }
    test_free(got.means);
    visum_image_free(&batch);
}

/* Any bits for integers; floats from 1 to 2 in magnitude. Returns a bound on the magnitudes. */
static double randomise(const visum_image *image, random_state *random, bool is_mask)
{
    const visum_type type = image->type;
    const int size = visum_element_size(type);
    for (int64_t n = 0; n < image->batch; n++)
        for (int64_t y = 0; y < image->height; y++)
            for (int64_t i = 0; i < image->width * image->channels; i++) {
                uint64_t bits = random_bits(random);
                if (type >= VISUM_F32 && type <= VISUM_BF16)
                    bits = (bits >> (64 - 8 * size) | (uint64_t)0xff << (8 * size - 9) >> 1) &
                           ~((uint64_t)1 << (8 * size - 2));
                visum_store_bits(visum_element_at(image, n, y, 0, 0) + i * size, size,
                                 is_mask && bits >> 63 ? 0 : bits);
            }
    return type >= VISUM_U64 ? 0x1p64 : 2;
}

static void compare_with_reference(visum_stream *stream, region src, region mask, double largest)
{
    visum_stream *reference = open_stream("cpu:reference");
    const results expected = measure(reference, src, mask), got = measure(stream, src, mask);
    const double tolerance = src.parent->type <= VISUM_S32 ? 0 : 1e-13 * largest;
    for (int64_t i = 0; i < 2 * src.parent->channels * src.parent->batch; i++)
        check_value(got.means[i], expected.means[i], tolerance);
    test_free(expected.means);
    test_free(got.means);
    visum_stream_destroy(reference);
}

/* Every type and kind of pixel, aligned and not, with and without a mask. */
static void large_images_match_the_reference(void **state)
{
    static const int64_t channel_counts[] = {1, 2, 3, 4, 7, 70, 300};
    random_state random = {1};
    for (visum_type type = 0; visum_type_name(type); type++)
        for (int i = 0; i < VISUM_COUNT(channel_counts); i++) {
            const int64_t channels = channel_counts[i], width = channels < 8 ? 9 * 64 : 64;
            const int64_t height = 2 + 300000 / (width * channels * visum_element_size(type));
            visum_image src = new_image(type, width, height, channels, 1 + i % 2);
            visum_image mask = new_image(VISUM_U8, width, height, 1, 1);
            const double largest = randomise(&src, &random, false);
            randomise(&mask, &random, true);
            for (int variant = 0; variant < 4; variant++) {
                const int64_t cut = variant / 2 * random_between(&random, 1, 20);
                const int64_t x = random_between(&random, 0, cut);
                compare_with_reference(
                    *state, (region){&src, x, 0, width - cut, height},
                    (region){variant % 2 ? &mask : NULL, cut - x, 0, width - cut, height}, largest);
            }
            visum_image_free(&src);
            visum_image_free(&mask);
        }
}

static void floats_are_the_same_on_every_run_and_thread_count(void **state)
{
    visum_image src = new_image(VISUM_F32, 500, 300, 3, 1);
    randomise(&src, &(random_state){2}, false);
    const results first = measure(*state, whole(&src), whole(NULL));
    for (int threads = 1; threads <= 5; threads += 2) {
        assert_ok(visum_set_threads(threads));
        const results again = measure(*state, whole(&src), whole(NULL));
        assert_memory_equal(again.means, first.means, 6 * sizeof(double));
        test_free(again.means);
    }
    visum_set_threads(0);
    test_free(first.means);
    visum_image_free(&src);
}

/* The slow work before the fill must not let the sum overtake it. */
static void results_in_the_streams_memory_are_in_stream_order(void **state)
{
    visum_stream *stream = *state;
    const int64_t side = standin() ? 200 : 2000;
    visum_image image, both, mean, stddev;
    assert_ok(
        visum_image_alloc(&image, visum_stream_allocator(stream), VISUM_U8, side, side, 1, 1));
    assert_ok(visum_image_alloc(&both, visum_stream_allocator(stream), VISUM_F64, 2, 1, 1, 1));
    assert_ok(visum_image_crop(&mean, &both, 0, 0, 1, 1));
    assert_ok(visum_image_crop(&stddev, &both, 1, 0, 1, 1));
    for (int value = 100; value >= 7; value--) {
        assert_ok(visum_fill(stream, &image, &(double){value}, 1));
        if (value % 31 == 7)
            assert_ok(visum_mean_stddev(stream, &image, NULL, &mean, &stddev));
    }
    visum_image fetched = copy_to_host(stream, &both);
    assert_memory_equal(fetched.data, ((double[]){7, 0}), 2 * sizeof(double));
    visum_image_free(&fetched);
    visum_image_free(&both);
    visum_image_free(&image);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_integers_do_not_overflow),
        cmocka_unit_test(a_constant_has_no_deviation_in_any_shape),
        cmocka_unit_test(an_offset_costs_no_accuracy),
        cmocka_unit_test(squares_of_doubles_neither_overflow_nor_vanish),
        cmocka_unit_test(nan_and_infinity_spread),
        cmocka_unit_test(masked_pixels_do_not_count),
        cmocka_unit_test(a_view_excludes_its_surroundings),
        cmocka_unit_test(each_of_70000_images_gets_its_result),
        cmocka_unit_test(large_images_match_the_reference),
        cmocka_unit_test(floats_are_the_same_on_every_run_and_thread_count),
        cmocka_unit_test(results_in_the_streams_memory_are_in_stream_order),
    };
    return run_on_each_device(tests);
}
