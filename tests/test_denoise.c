/* denoise and estimate_noise on every device. test_denoise_quality.py has the real photos. */
#include <math.h>

#include "core/image.h"
#include "support/contents.h"
#include "support/graphs.h"
#include "support/unit.h"

enum { WIDTH = 48, HEIGHT = 32, ESTIMATED = -1 };

typedef struct photo_spec {
    visum_type type;
    int64_t width, height, channels, batch;
} photo_spec;

static visum_image pool[32];
static int pool_size;

/* A dense image, which lasts until free_images(). */
static visum_image *new_image(photo_spec spec)
{
    assert_true(pool_size < VISUM_COUNT(pool));
    const int64_t count = spec.width * spec.height * spec.channels * spec.batch;
    visum_image *image = &pool[pool_size++], block;
    must(visum_image_alloc(&block, NULL, spec.type, count, 1, 1, 1));
    *image = visum_dense_image(spec.type, spec.width, spec.height, spec.channels, spec.batch);
    image->data = block.data;
    image->block = block.block;
    image->allocator = block.allocator;
    return image;
}

static void free_images(void)
{
    while (pool_size)
        visum_image_free(&pool[--pool_size]);
}

static photo_spec spec_of(const visum_image *image)
{
    return (photo_spec){image->type, image->width, image->height, image->channels, image->batch};
}

static float sample(const visum_image *image, int64_t index)
{
    return visum_load_sample(image->data, index, image->type);
}

static void set_sample(const visum_image *image, int64_t index, float value)
{
    visum_store_sample(image->data, index, image->type, value);
}

static double gaussian(random_state *random)
{
    const double radius = sqrt(-2 * log(1 - random_unit(random)));
    return radius * cos(2 * M_PI * random_unit(random));
}

/* Ramps with a step, from 60 to 200, plus noise; then all of it times `unit`. */
static visum_image *new_photo(photo_spec spec, double sigma, double unit)
{
    visum_image *image = new_image(spec);
    random_state random = {1};
    for (int64_t i = 0; i < element_count(image); i++) {
        const int64_t pixel = i / spec.channels, x = pixel % spec.width;
        const int64_t y = pixel / spec.width % spec.height;
        const double clean = 60 + 40.0 * (double)y / (double)spec.height +
                             (2 * x > spec.width ? 70 : 0) + 10 * (double)(i % spec.channels);
        set_sample(image, i, (float)((clean + sigma * gaussian(&random)) * unit));
    }
    return image;
}

static visum_image *new_constant(photo_spec spec, float value)
{
    visum_image *image = new_image(spec);
    for (int64_t i = 0; i < element_count(image); i++)
        set_sample(image, i, value);
    return image;
}

static visum_image *denoised(visum_stream *stream, const visum_image *src, double sigma)
{
    visum_denoise_options options = visum_denoise_defaults();
    options.sigma = sigma;
    visum_image *result = new_constant(spec_of(src), 1);
    visum_image from = copy_to_device(stream, src), to = copy_to_device(stream, result);
    assert_ok(visum_denoise(stream, &from, &to, &options));
    must(visum_copy(stream, &to, result));
    must(visum_stream_synchronize(stream));
    visum_image_free(&from);
    visum_image_free(&to);
    return result;
}

static double estimate(visum_stream *stream, const visum_image *src)
{
    double sigma = -1;
    const visum_image result = visum_image_wrap(&sigma, VISUM_F64, 1, 1, 1, 0);
    visum_image from = copy_to_device(stream, src);
    assert_ok(visum_estimate_noise(stream, &from, &result));
    visum_image_free(&from);
    return sigma;
}

/* Over the samples that are finite and of a photo's size in `a`. */
static double rms_difference(const visum_image *a, const visum_image *b)
{
    double sum = 0;
    for (int64_t i = 0; i < element_count(a); i++)
        if (fabsf(sample(a, i)) < 1e20f)
            sum += pow((double)sample(a, i) - sample(b, i), 2);
    return sqrt(sum / (double)element_count(a));
}

static void assert_same(const visum_image *a, const visum_image *b)
{
    assert_memory_equal(a->data, b->data, (size_t)element_count(a) * visum_type_size(a->type));
}

static void assert_between(double value, double low, double high)
{
    if (!(value >= low && value <= high))
        fail_msg("%g is not between %g and %g", value, low, high);
}

static void noise_is_found_and_removed_in_any_units(void **state)
{
    const struct {
        visum_type type;
        double unit;
    } kinds[] = {{VISUM_U8, 1}, {VISUM_U16, 16}, {VISUM_F32, 1.0 / 255}, {VISUM_F32, -1e9}};
    for (int i = 0; i < VISUM_COUNT(kinds); i++) {
        const photo_spec spec = {kinds[i].type, WIDTH, HEIGHT, i % 2 ? 1 : 3, 1};
        const visum_image *noisy = new_photo(spec, 10, kinds[i].unit);
        const visum_image *clean = new_photo(spec, 0, kinds[i].unit);
        const double unit = fabs(kinds[i].unit);
        assert_between(estimate(*state, noisy) / unit, 8.5, 11.5);
        assert_between(rms_difference(denoised(*state, noisy, ESTIMATED), clean) / unit, 0, 2.5);
    }
    free_images();
}

static void the_estimate_may_be_given_as_sigma(void **state)
{
    const visum_image *noisy = new_photo((photo_spec){VISUM_U8, WIDTH, HEIGHT, 1, 1}, 10, 1);
    const visum_image *automatic = denoised(*state, noisy, ESTIMATED);
    assert_same(denoised(*state, noisy, estimate(*state, noisy)), automatic);
    assert_same(denoised(*state, noisy, 0), noisy);
    assert_between(rms_difference(denoised(*state, noisy, 3), noisy), 0.1,
                   rms_difference(automatic, noisy) / 2);
    free_images();
}

static void what_has_no_noise_is_unchanged(void **state)
{
    const photo_spec spec = {VISUM_U8, WIDTH, HEIGHT, 3, 1};
    const visum_image *constant = new_constant(spec, 77), *clean = new_photo(spec, 0.5, 1);
    assert_true(estimate(*state, constant) == 0);
    assert_same(denoised(*state, constant, ESTIMATED), constant);
    assert_same(denoised(*state, constant, 25), constant);
    assert_same(denoised(*state, clean, ESTIMATED), clean);
    free_images();
}

static void tiny_images_have_no_estimate_but_take_a_sigma(void **state)
{
    const int64_t sizes[][2] = {{1, 1}, {3, 3}, {1, 40}, {40, 7}};
    for (int i = 0; i < VISUM_COUNT(sizes); i++) {
        const photo_spec spec = {VISUM_U8, sizes[i][0], sizes[i][1], 1, 1};
        const visum_image *noisy = new_photo(spec, 10, 1), *clean = new_photo(spec, 0, 1);
        assert_true(estimate(*state, noisy) == 0);
        assert_same(denoised(*state, noisy, ESTIMATED), noisy);
        /* Reflection repeats the noise of the thinnest ones, which makes it look like signal. */
        const double most_left = visum_min(spec.width, spec.height) > 3 ? 0.7 : 1;
        assert_between(rms_difference(denoised(*state, noisy, 10), clean), 0,
                       rms_difference(noisy, clean) * most_left);
    }
    free_images();
}

/* Takes channel order[c] of `from` for channel c. */
static visum_image *pick_channels(const visum_image *from, int64_t channels, const int *order)
{
    photo_spec spec = spec_of(from);
    spec.channels = channels;
    visum_image *to = new_image(spec);
    const size_t size = visum_type_size(from->type);
    for (int64_t i = 0; i < element_count(to); i++)
        memcpy((uint8_t *)to->data + (size_t)i * size,
               visum_element_at(from, 0, 0, i / channels, order[i % channels]), size);
    return to;
}

static void alpha_is_kept_and_changes_nothing(void **state)
{
    const int in_order[] = {0, 1, 2};
    for (int channels = 2; channels <= 4; channels += 2) {
        const int alpha = channels - 1;
        const visum_type type = channels == 2 ? VISUM_F32 : VISUM_U8;
        const visum_image *noisy = new_photo((photo_spec){type, 27, 16, channels, 1}, 10, 1);
        if (type == VISUM_F32) /* a signalling NaN, which any arithmetic would change */
            ((uint32_t *)noisy->data)[1] = ((uint32_t *)noisy->data)[53] = 0x7f800123;
        const visum_image *result = denoised(*state, noisy, ESTIMATED);
        assert_same(pick_channels(result, 1, &alpha), pick_channels(noisy, 1, &alpha));
        assert_same(pick_channels(result, alpha, in_order),
                    denoised(*state, pick_channels(noisy, alpha, in_order), ESTIMATED));
    }
    free_images();
}

static void bgr_gives_the_bytes_of_rgb(void **state)
{
    const int mirror[] = {2, 1, 0};
    const visum_image *rgb = new_photo((photo_spec){VISUM_F32, 26, 16, 3, 1}, 10, 1);
    assert_same(denoised(*state, pick_channels(rgb, 3, mirror), ESTIMATED),
                pick_channels(denoised(*state, rgb, ESTIMATED), 3, mirror));
    free_images();
}

static void gray_stored_as_rgb_is_treated_as_gray(void **state)
{
    const int thrice[] = {0, 0, 0};
    const visum_image *gray = new_photo((photo_spec){VISUM_F32, 26, HEIGHT, 1, 1}, 10, 1);
    const visum_image *rgb = pick_channels(gray, 3, thrice);
    assert_between(estimate(*state, rgb) / estimate(*state, gray), 0.995, 1.005);
    assert_between(rms_difference(denoised(*state, rgb, 10),
                                  pick_channels(denoised(*state, gray, 10), 3, thrice)),
                   0, 0.01);
    free_images();
}

static void nan_and_infinity_are_kept_and_do_not_spread(void **state)
{
    const photo_spec spec = {VISUM_F32, WIDTH + 3, HEIGHT, 1, 1};
    const float strange[] = {NAN, INFINITY, -INFINITY, 3e38f};
    const int64_t places[] = {0, 300, 900, spec.width * spec.height - 1};
    const visum_image *noisy = new_photo(spec, 10, 1);
    for (int i = 0; i < VISUM_COUNT(places); i++)
        set_sample(noisy, places[i], strange[i]);
    const visum_image *result = denoised(*state, noisy, ESTIMATED);
    int64_t ordinary = 0;
    for (int64_t i = 0; i < element_count(result); i++)
        ordinary += sample(result, i) > 0 && sample(result, i) < 255;
    assert_int_equal(ordinary, element_count(result) - VISUM_COUNT(places));
    for (int i = 0; i < VISUM_COUNT(places); i++)
        assert_memory_equal((float *)result->data + places[i], &strange[i], sizeof(float));
    assert_between(rms_difference(result, new_photo(spec, 0, 1)), 0, 4);
    free_images();
}

/* Without the correction, the means would be 7.5 from the limits. */
static void the_bias_of_clipping_is_undone(void **state)
{
    const visum_image *noisy = new_image((photo_spec){VISUM_U16, WIDTH, HEIGHT, 1, 1});
    const int64_t half = element_count(noisy) / 2;
    random_state random = {2};
    for (int64_t i = 0; i < 2 * half; i++)
        set_sample(noisy, i, (float)fmin((i < half ? 3 : 4092) + 15 * gaussian(&random), 4095));
    assert_between(estimate(*state, noisy), 13, 17);
    const visum_image *result = denoised(*state, noisy, 15);
    double from_black = 0, from_white = 0;
    for (int64_t i = 0; i < half; i++) {
        assert_true(sample(result, half + i) <= 4095);
        from_black += sample(result, i) / (double)half;
        from_white += (4095 - sample(result, half + i)) / (double)half;
    }
    assert_between(from_black, 1.5, 4.5);
    assert_between(from_white, 1.5, 4.5);
    free_images();
}

static void bars_do_not_hide_noise_but_a_blank_page_has_none(void **state)
{
    const visum_image *noisy = new_photo((photo_spec){VISUM_U8, 200, 200, 1, 1}, 10, 1);
    memset(noisy->data, 16, (size_t)element_count(noisy) / 3);
    assert_between(estimate(*state, noisy), 9.5, 10.5);
    memset(noisy->data, 16, (size_t)element_count(noisy) * 2 / 3);
    assert_true(estimate(*state, noisy) == 0);
    free_images();
}

static void each_photo_of_a_batch_has_its_own_sigma(void **state)
{
    const photo_spec one = {VISUM_U8, 26, 16, 1, 1};
    const visum_image *photos[] = {new_photo(one, 20, 1), new_photo(one, 0, 1),
                                   new_photo(one, 5, 1)};
    const visum_image *batch = new_image((photo_spec){VISUM_U8, 26, 16, 1, 3});
    for (int n = 0; n < 3; n++)
        memcpy(visum_element_at(batch, n, 0, 0, 0), photos[n]->data, (size_t)batch->batch_stride);
    const visum_image *result = denoised(*state, batch, ESTIMATED);
    for (int n = 0; n < 3; n++)
        assert_memory_equal(visum_element_at(result, n, 0, 0, 0),
                            denoised(*state, photos[n], ESTIMATED)->data,
                            (size_t)batch->batch_stride);
    free_images();
}

/* Larger than the differential tests can afford: several tiles each way, in every stage. */
static void tiles_leave_no_seams(void **state)
{
    if (strcmp(current_device(), "cpu:reference") == 0)
        return;
    const bool is_real_gpu = visum_stream_gpu(*state) >= 0 && !standin();
    const photo_spec spec = is_real_gpu ? (photo_spec){VISUM_F32, 1921, 1083, 3, 2}
                            : standin() ? (photo_spec){VISUM_F32, 119, 67, 1, 1}
                                        : (photo_spec){VISUM_F32, 277, 133, 1, 1};
    visum_stream *oracle = open_stream(is_real_gpu ? "cpu" : "cpu:reference");
    const visum_image *noisy = new_photo(spec, 10, 1);
    assert_same(denoised(*state, noisy, ESTIMATED), denoised(oracle, noisy, ESTIMATED));
    const visum_image *large = new_photo((photo_spec){VISUM_U8, 800, 700, 3, 1}, 10, 1);
    assert_true(estimate(*state, large) == estimate(oracle, large));
    assert_between(estimate(*state, large), 9.8, 10.2);
    visum_stream_destroy(oracle);
    free_images();
}

static void a_graph_estimates_afresh_at_each_replay(void **state)
{
    if (visum_stream_gpu(*state) < 0)
        return;
    const photo_spec spec = {VISUM_U8, 26, 16, 1, 1};
    visum_image *result = new_constant(spec, 0);
    visum_image src = copy_to_device(*state, result), dst = copy_to_device(*state, result);
    /* A GPU with no memory pools can capture only with scratch of the caller's. */
    visum_image scratch;
    must(visum_image_alloc(&scratch, visum_stream_allocator(*state), VISUM_U8, 1 << 17, 1, 1, 1));
    must(visum_stream_set_scratch(*state, scratch.data, (size_t)scratch.width));
    begin_capture(*state);
    assert_ok(visum_denoise(*state, &src, &dst, NULL));
    const test_graph graph = end_capture(*state);
    for (int sigma = 5; sigma <= 20; sigma += 15) {
        const visum_image *noisy = new_photo(spec, sigma, 1);
        must(visum_copy(*state, noisy, &src));
        replay_graph(*state, graph);
        must(visum_copy(*state, &dst, result));
        assert_same(result, denoised(*state, noisy, ESTIMATED));
    }
    destroy_graph(*state, graph);
    must(visum_stream_set_scratch(*state, NULL, 0));
    visum_image_free(&scratch);
    visum_image_free(&src);
    visum_image_free(&dst);
    free_images();
}

static void scratch_is_within_8_times_the_image(void **state)
{
    visum_stream *counting = NULL;
    must(visum_stream_create_counting(&counting, current_device()));
    const visum_image *photo = new_constant((photo_spec){VISUM_U8, 320, 240, 1, 1}, 0);
    visum_image src = copy_to_device(*state, photo), dst = copy_to_device(*state, photo);
    assert_ok(visum_denoise(counting, &src, &dst, NULL));
    assert_in_range(visum_stream_scratch_peak(counting), 1, 8 * element_count(photo));
    visum_stream_destroy(counting);
    visum_image_free(&src);
    visum_image_free(&dst);
    free_images();
}

static void what_is_no_photo_is_refused(void **state)
{
    const visum_image *five = new_constant((photo_spec){VISUM_U8, 8, 8, 5, 1}, 0);
    const visum_image *doubles = new_image((photo_spec){VISUM_F64, 8, 8, 1, 1});
    const visum_image *gray = new_constant((photo_spec){VISUM_U8, 8, 8, 1, 1}, 0);
    visum_denoise_options options = visum_denoise_defaults();
    options.sigma = NAN;
    assert_refused(visum_denoise(*state, five, five, NULL), VISUM_ERROR_SHAPE, "channels");
    assert_refused(visum_denoise(*state, doubles, doubles, NULL), VISUM_ERROR_TYPE, "f64");
    assert_refused(visum_denoise(*state, gray, gray, &options), VISUM_ERROR_ARGUMENT, "sigma");
    free_images();
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_found_and_removed_in_any_units),
        cmocka_unit_test(the_estimate_may_be_given_as_sigma),
        cmocka_unit_test(what_has_no_noise_is_unchanged),
        cmocka_unit_test(tiny_images_have_no_estimate_but_take_a_sigma),
        cmocka_unit_test(alpha_is_kept_and_changes_nothing),
        cmocka_unit_test(bgr_gives_the_bytes_of_rgb),
        cmocka_unit_test(gray_stored_as_rgb_is_treated_as_gray),
        cmocka_unit_test(nan_and_infinity_are_kept_and_do_not_spread),
        cmocka_unit_test(the_bias_of_clipping_is_undone),
        cmocka_unit_test(bars_do_not_hide_noise_but_a_blank_page_has_none),
        cmocka_unit_test(each_photo_of_a_batch_has_its_own_sigma),
        cmocka_unit_test(tiles_leave_no_seams),
        cmocka_unit_test(a_graph_estimates_afresh_at_each_replay),
        cmocka_unit_test(scratch_is_within_8_times_the_image),
        cmocka_unit_test(what_is_no_photo_is_refused),
    };
    return run_on_each_device(tests) != 0;
}
