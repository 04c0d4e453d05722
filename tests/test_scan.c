/* integral, rect_stddev and compact: known answers, and shapes too large for test_differential. */
#include "core/op.h"
#include "support/contents.h"
#include "support/guarded.h"
#include "support/option_text.h"
#include "support/unit.h"

/* Which is too slow for the largest shapes. */
static bool is_standin(const visum_stream *stream)
{
    return visum_stream_gpu(stream) >= 0 && standin();
}

static visum_image blank(visum_stream *stream, visum_type type, int64_t width, int64_t height)
{
    visum_image image;
    assert_ok(visum_image_alloc(&image, visum_stream_allocator(stream), type, width, height, 1, 1));
    return image;
}

static visum_image filled(visum_stream *stream, visum_type type, int64_t width, int64_t height,
                          double value)
{
    const visum_image image = blank(stream, type, width, height);
    assert_ok(visum_fill(stream, &image, &value, 1));
    return image;
}

static double value_at(visum_stream *stream, const visum_image *image, int64_t x, int64_t y)
{
    uint64_t bits = 0;
    visum_image pixel, host = visum_image_wrap(&bits, image->type, 1, 1, 1, 0);
    assert_ok(visum_image_crop(&pixel, image, x, y, 1, 1));
    assert_ok(visum_copy(stream, &pixel, &host));
    return visum_load_double(&bits, 0, image->type);
}

static visum_image table_of(visum_stream *stream, const visum_image *src, visum_integral_kind kind,
                            visum_type dtype)
{
    visum_integral_options options = visum_integral_defaults();
    options.kind = kind;
    options.dtype = dtype;
    visum_image table;
    assert_ok(visum_op_shapes(visum_op_find("integral"), &src, &options, &table));
    assert_ok(visum_image_alloc_like(&table, visum_stream_allocator(stream), &table));
    assert_ok(visum_integral(stream, src, &table, &options));
    return table;
}

static int64_t last_entry_of_white(visum_stream *stream, int64_t side, visum_integral_kind kind,
                                   visum_type dtype)
{
    visum_image src = filled(stream, VISUM_U8, side, side, 255);
    visum_image table = table_of(stream, &src, kind, dtype);
    const double last = value_at(stream, &table, side, side);
    visum_image_free(&src);
    visum_image_free(&table);
    return (int64_t)last;
}

static void the_default_table_does_not_overflow(void **state)
{
    if (!is_standin(*state))
        assert_int_equal(last_entry_of_white(*state, 4200, VISUM_INTEGRAL_SUM, VISUM_AUTO),
                         4498200000);
    assert_int_equal(last_entry_of_white(*state, 300, VISUM_INTEGRAL_SQUARES, VISUM_AUTO),
                     5852250000);
}

static void a_narrow_table_wraps_around(void **state)
{
    assert_int_equal(last_entry_of_white(*state, 300, VISUM_INTEGRAL_SQUARES, VISUM_U32),
                     5852250000 - 4294967296);
}

static void rectangles_are_right_in_tables_that_have_wrapped(void **state)
{
    visum_stream *stream = *state;
    visum_image src = filled(stream, VISUM_U8, 300, 300, 255), corner;
    assert_ok(visum_image_crop(&corner, &src, 298, 296, 2, 4));
    assert_ok(visum_fill(stream, &corner, &(double){245}, 1));
    visum_image sums = table_of(stream, &src, VISUM_INTEGRAL_SUM, VISUM_S32);
    visum_image squares = table_of(stream, &src, VISUM_INTEGRAL_SQUARES, VISUM_S32);
    visum_image dst = blank(stream, VISUM_F32, 287, 297);
    visum_rect_stddev_options options = visum_rect_stddev_defaults();
    options.window = (visum_size){4, 4};
    options.offset.x = 10;
    assert_ok(visum_rect_stddev(stream, &sums, &squares, &dst, &options));
    assert_true(value_at(stream, &dst, 286, 296) == 5);
    assert_true(value_at(stream, &dst, 284, 296) == 0);
    visum_image_free(&src);
    visum_image_free(&sums);
    visum_image_free(&squares);
    visum_image_free(&dst);
}

static void tables_that_cannot_serve_are_refused(void **state)
{
    visum_stream *stream = *state;
    visum_image reals = blank(stream, VISUM_F32, 3, 3), table = blank(stream, VISUM_S32, 4, 4);
    visum_image small = blank(stream, VISUM_S32, 4, 3);
    visum_integral_options options = visum_integral_defaults();
    options.dtype = VISUM_S32;
    assert_refused(visum_integral(stream, &reals, &table, &options), VISUM_ERROR_TYPE,
                   "is s32; for src of type f32 it must be f64");
    assert_refused(visum_rect_stddev(stream, &table, &small, &reals, NULL), VISUM_ERROR_SHAPE,
                   "sums is 4x4 with 1 channel, but squares is 4x3");
    assert_refused(visum_rect_stddev(stream, &small, &small, &reals, NULL), VISUM_ERROR_SHAPE,
                   "is 3x3 at (0, 0); it must fit in the 3x2 image");
    visum_image_free(&reals);
    visum_image_free(&table);
    visum_image_free(&small);
}

static void a_short_list_gets_the_first_pixels_and_the_true_count(void **state)
{
    visum_stream *stream = *state;
    int16_t pixels[] = {1, 2, 3, 4, 5, 6};
    uint8_t flags[] = {0, 9, 1, 0, 255, 128};
    const visum_image host_src = visum_image_wrap(pixels, VISUM_S16, 3, 2, 1, 0);
    const visum_image host_mask = visum_image_wrap(flags, VISUM_U8, 3, 2, 1, 0);
    visum_image src = copy_to_device(stream, &host_src), mask = copy_to_device(stream, &host_mask);
    for (int64_t capacity = 3; capacity <= 5; capacity++) {
        const int16_t expected[] = {2, 3, 5, 6, 0};
        int64_t count = 0;
        const visum_image total = visum_image_wrap(&count, VISUM_S64, 1, 1, 1, 0);
        visum_image list = filled(stream, VISUM_S16, capacity, 1, -1);
        const visum_status status = visum_compact(stream, &src, &mask, &list, &total);
        if (capacity < 4)
            assert_refused(status, VISUM_WARNING_OVERFLOW, "4 pixels of image 0 are selected");
        else
            assert_ok(status);
        assert_int_equal(count, 4);
        for (int64_t x = 0; x < capacity; x++)
            assert_int_equal((int)value_at(stream, &list, x, 0), expected[x]);
        visum_image_free(&list);
    }
    visum_image_free(&src);
    visum_image_free(&mask);
}

typedef struct large_case {
    const char *op, *options;
    int64_t width, height, channels, batch;
    visum_type types[2]; /* of the inputs */
} large_case;

static visum_image random_input(const large_case *spec, int index, bool is_mask)
{
    random_state random = {(uint64_t)(spec->width + index)};
    const visum_image shape = visum_dense_image(spec->types[index], spec->width, spec->height,
                                                is_mask ? 1 : spec->channels, spec->batch);
    const visum_image image = dense_host_image(&shape);
    /* Extremes make a mask that is half set. */
    draw_contents(&image, is_mask ? CONTENTS_EXTREMES : CONTENTS_UNIFORM, &random);
    return image;
}

static void assert_holds(visum_stream *stream, const visum_image *result,
                         const visum_image *expected)
{
    visum_image fetched = dense_host_image(expected);
    assert_ok(visum_copy(stream, result, &fetched));
    const size_t size = (size_t)element_count(expected) * visum_type_size(expected->type);
    assert_true(memcmp(fetched.data, expected->data, size) == 0);
    visum_image_free(&fetched);
}

/* In each pair of sets, the first is the reference's. */
static void compare_with_reference(visum_stream *stream, const large_case *spec)
{
    const visum_op *op = visum_op_find(spec->op);
    parsed_options parsed;
    parse_option_text(&parsed, op, spec->options, spec->channels, NULL);
    visum_image in[2][2] = {{{0}}}, out[2][2] = {{{0}}};
    const visum_image *inputs[2][2] = {{&in[0][0], &in[0][1]}, {&in[1][0], &in[1][1]}};
    const visum_image *outputs[2][2] = {{&out[0][0], &out[0][1]}, {&out[1][0], &out[1][1]}};
    for (int i = 0; i < op->input_count; i++) {
        in[0][i] = random_input(spec, i, visum_op_input(op, i)->kind == VISUM_OPERAND_MASK);
        in[1][i] = copy_to_device(stream, &in[0][i]);
    }
    assert_ok(visum_op_shapes(op, inputs[0], &parsed.options, out[0]));
    for (int i = 0; i < op->output_count; i++) {
        assert_ok(visum_image_alloc_like(&out[1][i], visum_stream_allocator(stream), &out[0][i]));
        assert_ok(visum_fill(stream, &out[1][i], &(double){77}, 1));
        out[0][i] = dense_host_image(&out[0][i]);
    }
    visum_stream *reference = open_stream("cpu:reference");
    assert_ok(visum_op_run(op, reference, inputs[0], outputs[0], &parsed.options));
    visum_stream_destroy(reference);
    assert_ok(visum_op_run(op, stream, inputs[1], outputs[1], &parsed.options));
    for (int i = 0; i < op->output_count; i++)
        assert_holds(stream, &out[1][i], &out[0][i]);
    for (int i = 0; i < 4; i++) {
        visum_image_free(&in[i / 2][i % 2]);
        visum_image_free(&out[i / 2][i % 2]);
    }
}

static void compare_each(visum_stream *stream, const large_case *cases, int count)
{
    if (strcmp(current_device(), "cpu:reference") == 0)
        return;
    assert_ok(visum_set_threads(7));
    for (int i = 0; i < count; i++)
        compare_with_reference(stream, &cases[i]);
    assert_ok(visum_set_threads(0));
}

static void work_that_is_shared_out_equals_the_reference(void **state)
{
    static const large_case cases[] = {
        {"integral", "dtype=u32", 531, 1301, 1, 1, {VISUM_U8}},
        {"integral", "dtype=s32", 68, 2700, 1, 1, {VISUM_U8}},
        {"integral", "kind=tilted dtype=s32", 300, 600, 1, 1, {VISUM_U8}},
        {"integral", "kind=squares dtype=f64", 1100, 250, 1, 2, {VISUM_U8}},
        {"integral", "dtype=s64", 401, 350, 3, 1, {VISUM_S16}},
        {"integral", "dtype=s32", 300, 200, 5, 1, {VISUM_S8}},
        {"integral", "kind=squares dtype=u32", 300, 200, 2, 1, {VISUM_U16}},
        {"integral", "kind=tilted", 170, 400, 2, 2, {VISUM_F32}},
        {"rect_stddev", "size=24x20", 700, 250, 1, 1, {VISUM_S32, VISUM_F64}},
        {"rect_stddev", "size=9x13", 300, 200, 1, 2, {VISUM_S32, VISUM_U32}},
        {"rect_stddev", "size=5x90 offset=0x3", 100, 150, 3, 2, {VISUM_S64, VISUM_U32}},
        {"compact", "", 1001, 403, 3, 1, {VISUM_U8, VISUM_U8}},
        {"compact", "capacity=70001", 1001, 303, 1, 2, {VISUM_F32, VISUM_U8}},
    };
    compare_each(*state, cases, VISUM_COUNT(cases));
}

static void long_rows_and_large_batches_equal_the_reference(void **state)
{
    static const large_case cases[] = {
        {"integral", "", 3000000, 1, 1, 1, {VISUM_U8}},
        {"integral", "", 2, 1, 1, 70000, {VISUM_U8}},
        {"rect_stddev", "size=1x1", 2, 2, 1, 70000, {VISUM_U32, VISUM_U32}},
        {"compact", "", 3000000, 1, 1, 1, {VISUM_U8, VISUM_U8}},
        {"compact", "", 2, 2, 1, 70000, {VISUM_U8, VISUM_U8}},
    };
    if (is_standin(*state))
        skip();
    compare_each(*state, cases, VISUM_COUNT(cases));
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_table_does_not_overflow),
        cmocka_unit_test(a_narrow_table_wraps_around),
        cmocka_unit_test(rectangles_are_right_in_tables_that_have_wrapped),
        cmocka_unit_test(tables_that_cannot_serve_are_refused),
        cmocka_unit_test(a_short_list_gets_the_first_pixels_and_the_true_count),
        cmocka_unit_test(work_that_is_shared_out_equals_the_reference),
        cmocka_unit_test(long_rows_and_large_batches_equal_the_reference),
    };
    return run_on_each_device(tests);
}
