/* Expressions through the C interface. The Python tests hold their arithmetic against oracles. */
#include "support/unit.h"

static void bindings_are_found_by_name(void **state)
{
    uint8_t pixels[] = {10, 200, 30, 250};
    int64_t count = 0;
    const visum_image host = visum_image_wrap(pixels, VISUM_U8, 2, 2, 1, 0);
    const visum_image limit = visum_scalar(&(double){100}, 1);
    const visum_image result = visum_image_wrap(&count, VISUM_S64, 1, 1, 1, 0);
    const visum_image *results[] = {&result};
    const visum_binding bindings[] = {{"limit", &limit}, {"image", &host}, {"image", &host}};
    const char *text = "count(image > limit)";
    assert_ok(visum_evaluate(*state, text, bindings, 2, NULL, results, 1, NULL));
    assert_int_equal(count, 2);

    assert_refused(visum_evaluate(*state, text, bindings, 1, NULL, results, 1, NULL),
                   VISUM_ERROR_ARGUMENT, "image has no value");
    assert_refused(visum_evaluate(*state, text, bindings, 3, NULL, results, 1, NULL),
                   VISUM_ERROR_ARGUMENT, "'image' is bound twice");
    assert_refused(visum_evaluate(*state, "sum(image)", bindings, 2, NULL, results, 1, NULL),
                   VISUM_ERROR_ARGUMENT, "'limit' is not a variable");
    assert_refused(visum_evaluate(*state, text, bindings, 2, NULL, results, 0, NULL),
                   VISUM_ERROR_SHAPE, "has 1 results, and 0 were given");
    assert_refused(visum_evaluate(*state, NULL, bindings, 2, NULL, results, 1, NULL),
                   VISUM_ERROR_ARGUMENT, "text is NULL");
}

static void named_operations_take_scalars_and_options(void **state)
{
    uint8_t pixels[] = {10, 200};
    float halves[2];
    const visum_image image = visum_image_wrap(pixels, VISUM_U8, 2, 1, 1, 0);
    const visum_image floats = visum_image_wrap(halves, VISUM_F32, 2, 1, 1, 0);
    const visum_image four = visum_scalar(&(double){4}, 1);
    visum_scale_options options = visum_scale_defaults();
    assert_refused(visum_divide(*state, &image, &four, NULL, &floats, &options), VISUM_ERROR_TYPE,
                   "dst has type f32; it must be u8");
    options.dtype = VISUM_F32;
    options.scale = 2;
    assert_ok(visum_divide(*state, &image, &four, NULL, &floats, &options));
    assert_true(halves[0] == 5 && halves[1] == 100);
    assert_ok(visum_multiply(*state, &four, &image, NULL, &image, NULL));
    assert_true(pixels[0] == 40 && pixels[1] == 255);

    assert_refused(visum_add(*state, &four, &four, NULL, &image, NULL), VISUM_ERROR_ARGUMENT,
                   "one must be an image");
    assert_refused(visum_copy(*state, &four, &image), VISUM_ERROR_TYPE, "src is a scalar");
    assert_refused(visum_abs(*state, &image, NULL, &four, NULL), VISUM_ERROR_ARGUMENT,
                   "dst has flags");
}

int main(void)
{
    choose_devices(ON_CPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bindings_are_found_by_name),
        cmocka_unit_test(named_operations_take_scalars_and_options),
    };
    return run_on_each_device(tests) != 0;
}
