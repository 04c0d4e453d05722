/* visum_fill(): rounding to every type, and every layout. */
#include <math.h>

#include "core/stream.h"
#include "support/cases.h"
#include "support/guarded.h"
#include "support/kernels.h"
#include "support/unit.h"

/* One pixel with a channel for each value, on the host. */
static visum_image fill_pixel(visum_stream *stream, visum_type type, const double *values,
                              int64_t count)
{
    visum_image pixel;
    assert_ok(visum_image_alloc(&pixel, visum_stream_allocator(stream), type, 1, 1, count, 1));
    assert_ok(visum_fill(stream, &pixel, values, count));
    const visum_image result = copy_to_host(stream, &pixel);
    assert_ok(visum_image_free(&pixel));
    return result;
}

static uint64_t filled_bits(visum_stream *stream, visum_type type, double value)
{
    visum_image pixel = fill_pixel(stream, type, &value, 1);
    const uint64_t bits = visum_load_bits(pixel.data, visum_element_size(type));
    assert_ok(visum_image_free(&pixel));
    return bits;
}

static void integers_round_to_even_and_saturate(void **state)
{
    const struct {
        visum_type type;
        double least, most;
    } types[] = {{VISUM_U8, 0, 255},         {VISUM_S8, -128, 127},
                 {VISUM_U16, 0, 65535},      {VISUM_S16, -32768, 32767},
                 {VISUM_U32, 0, UINT32_MAX}, {VISUM_S32, INT32_MIN, INT32_MAX}};
    for (int i = 0; i < VISUM_COUNT(types); i++) {
        const double least = types[i].least, most = types[i].most;
        const double given[] = {0.5,        1.5,        2.5,         2.51,  -2.5,     -0.4,     NAN,
                                most - 0.5, most + 0.5, least - 0.6, 1e300, INFINITY, -INFINITY};
        const double expected[] = {0,     2,    2,    3,    fmax(least, -2), 0, 0, most - 1, most,
                                   least, most, most, least};
        visum_image pixel = fill_pixel(*state, types[i].type, given, VISUM_COUNT(given));
        for (int c = 0; c < VISUM_COUNT(given); c++)
            assert_int_equal((int64_t)visum_load_double(pixel.data, c, pixel.type),
                             (int64_t)expected[c]);
        assert_ok(visum_image_free(&pixel));
    }
}

static void wide_types_keep_their_ends(void **state)
{
    const struct {
        visum_type type;
        double value;
        uint64_t bits;
    } cases[] = {{VISUM_U64, 0x1p64, UINT64_MAX},
                 {VISUM_U64, 0x1p64 - 2048, UINT64_MAX - 2047},
                 {VISUM_U64, -1, 0},
                 {VISUM_S64, 0x1p63, INT64_MAX},
                 {VISUM_S64, -1e19, (uint64_t)INT64_MIN},
                 {VISUM_S64, -3.5, (uint64_t)-4},
                 {VISUM_S64, NAN, 0},
                 {VISUM_F64, -0.0, 0x8000000000000000},
                 {VISUM_F32, 1 + 0x1p-24, 0x3f800000},
                 {VISUM_F32, 1 + 0x3p-24, 0x3f800002},
                 {VISUM_F32, -1e300, 0xff800000},
                 {VISUM_F16, 1, 0x3c00},
                 {VISUM_F16, 65519, 0x7bff},
                 {VISUM_F16, 65520, 0x7c00},
                 {VISUM_F16, 1e300, 0x7c00},
                 {VISUM_F16, -1e-300, 0x8000},
                 {VISUM_F16, NAN, 0x7e00},
                 {VISUM_BF16, 1, 0x3f80},
                 {VISUM_BF16, -INFINITY, 0xff80},
                 {VISUM_BF16, NAN, 0x7fc0}};
    for (int i = 0; i < VISUM_COUNT(cases); i++)
        assert_int_equal(filled_bits(*state, cases[i].type, cases[i].value), cases[i].bits);
}

/* Every finite value, the tie above it, and the doubles beside that tie, which rounding by way of
 * f32 gets wrong. */
static void check_every_half(visum_stream *stream, visum_type type, uint16_t largest)
{
    double(*values)[4] = test_malloc(largest * sizeof *values);
    for (uint16_t bits = 0; bits < largest; bits++) {
        const uint16_t pair[] = {bits, bits + 1};
        const double low = visum_load_double(pair, 0, type);
        const double tie = (low + visum_load_double(pair, 1, type)) / 2;
        memcpy(values[bits], (double[]){-low, nextafter(tie, 0), tie, nextafter(tie, INFINITY)},
               sizeof *values);
    }
    visum_image pixel = fill_pixel(stream, type, values[0], 4 * (int64_t)largest);
    const uint16_t(*filled)[4] = pixel.data;
    for (uint16_t bits = 0; bits < largest; bits++) {
        const uint16_t expected[] = {bits | 0x8000, bits, bits + bits % 2, bits + 1};
        assert_memory_equal(filled[bits], expected, sizeof expected);
    }
    assert_ok(visum_image_free(&pixel));
    test_free(values);
}

static void halves_round_once_to_even(void **state)
{
    check_every_half(*state, VISUM_F16, 0x7bff);
    check_every_half(*state, VISUM_BF16, 0x7f7f);
}

static void check_fill(visum_stream *stream, const layout *where, int64_t count)
{
    double values[1200];
    for (int c = 0; c < VISUM_COUNT(values); c++)
        values[c] = (c * 7 + 5) % 127;
    guarded_image dst = guarded_create(stream, where, visum_stream_allocator(stream)->memory, NULL);
    visum_image result = dense_host_image(&dst.image);
    assert_ok(visum_fill(stream, &dst.image, values, count));
    assert_true(guarded_read(&dst, &result));
    for (int64_t i = 0; i < element_count(&result); i++)
        if (visum_load_double(result.data, i, result.type) != values[i % count])
            fail_msg("element %ld of %ld has the wrong value", i, element_count(&result));
    assert_ok(visum_image_free(&result));
    guarded_destroy(&dst);
}

static void every_layout_is_filled_and_nothing_else(void **state)
{
    visum_stream *stream = *state;
    stream->trace = visum_stream_gpu(stream) >= 0 ? note_launch : NULL;
    random_state random = {3};
    for (int i = 0; i < 240; i++) {
        const bool many_channels = i % 5 == 0;
        visum_image shape = {.type = i % (VISUM_S64 + 1)};
        shape.channels = random_between(&random, 1, many_channels ? 1200 : 5);
        shape.width = random_between(&random, 1, many_channels ? 4 : 70);
        shape.height = random_between(&random, 1, 9);
        shape.batch = random_between(&random, 1, 3);
        const layout where = random_layout(&shape, false, &random);
        check_fill(stream, &where, random_one_in(&random, 4) ? 1 : shape.channels);
    }
    for (const kernel_record *kernel = kernel_records(); stream->trace && kernel->module; kernel++)
        assert_int_equal(kernel->launched, strncmp(kernel->name, "fill_", strlen("fill_")) == 0);
}

static void a_huge_batch_and_a_huge_row_are_filled(void **state)
{
    const visum_image row = visum_dense_image(VISUM_U8, 3000000, 1, 3, 1);
    layout where = dense_layout(&row);
    check_fill(*state, &where, 3);

    const visum_image parents = visum_dense_image(VISUM_U16, 4, 3, 2, 70000);
    where = dense_layout(&parents);
    where.view.width = 3;
    where.view.height = 2;
    check_fill(*state, &where, 2);
}

static void a_refused_fill_writes_nothing(void **state)
{
    const double values[] = {1, 2, 3};
    const visum_image shape = visum_dense_image(VISUM_U8, 8, 8, 3, 1);
    const layout where = dense_layout(&shape);
    guarded_image dst =
        guarded_create(*state, &where, visum_stream_allocator(*state)->memory, NULL);
    visum_image view = dst.image;
    assert_refused(visum_fill(*state, &view, values, 2), VISUM_ERROR_SHAPE,
                   "fill: there are 2 values for 3 channels");
    assert_refused(visum_fill(*state, &view, NULL, 1), VISUM_ERROR_ARGUMENT, "values is NULL");
    view.memory = visum_stream_gpu(*state) < 0 ? VISUM_MEMORY_DEVICE : VISUM_MEMORY_PAGEABLE;
    assert_refused(visum_fill(*state, &view, values, 3), VISUM_ERROR_WRONG_MEMORY, "visum_copy()");
    view.row_stride = 0;
    assert_refused(visum_fill(*state, &view, values, 3), VISUM_ERROR_ARGUMENT, "share memory");
    assert_true(guarded_read(&dst, NULL));
    guarded_destroy(&dst);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_round_to_even_and_saturate),
        cmocka_unit_test(wide_types_keep_their_ends),
        cmocka_unit_test(halves_round_once_to_even),
        cmocka_unit_test(every_layout_is_filled_and_nothing_else),
        cmocka_unit_test(a_huge_batch_and_a_huge_row_are_filled),
        cmocka_unit_test(a_refused_fill_writes_nothing),
    };
    return run_on_each_device(tests);
}
