/* The layout operations: known results, refusals, and sizes that the differential test lacks. */
#include "core/move.h"
#include "core/op.h"
#include "support/cases.h"
#include "support/guarded.h"
#include "support/unit.h"

enum { MAX_PARTS = 12 };

static visum_image random_values(visum_type type, int64_t width, int64_t height, int64_t channels,
                                 int64_t batch)
{
    const visum_image shape = visum_dense_image(type, width, height, channels, batch);
    visum_image values = dense_host_image(&shape);
    draw_contents(&values, CONTENTS_UNIFORM, &(random_state){(uint64_t)element_count(&shape)});
    return values;
}

/* Without `random`, dense. */
static guarded_image place(visum_stream *stream, const visum_image *shape, bool with_contents,
                           random_state *random)
{
    const layout where = random ? random_layout(shape, false, random) : dense_layout(shape);
    return guarded_create(stream, &where, visum_stream_allocator(stream)->memory,
                          with_contents ? shape : NULL);
}

static void assert_holds(const guarded_image *guarded, const visum_image *expected)
{
    visum_image result = dense_host_image(expected), dense = dense_host_image(expected);
    copy_elements(expected, &dense);
    assert_true(guarded_read(guarded, &result));
    assert_int_equal(first_difference(&result, &dense, 0), -1);
    assert_ok(visum_image_free(&result));
    assert_ok(visum_image_free(&dense));
}

/* Runs an operation on `values`, which it frees, beside the reference. */
static void check_operation(visum_stream *stream, const char *name, visum_image values,
                            const void *options, random_state *random)
{
    const visum_op *op = visum_op_find(name);
    visum_stream *reference = open_stream("cpu:reference");
    visum_image expected;
    assert_ok(visum_op_shapes(op, &(const visum_image *){&values}, options, &expected));
    expected = dense_host_image(&expected);
    assert_ok(visum_op_run(op, reference, &(const visum_image *){&values},
                           &(const visum_image *){&expected}, options));
    guarded_image src = place(stream, &values, true, random);
    guarded_image dst = place(stream, &expected, false, random);
    assert_ok(visum_op_run(op, stream, &(const visum_image *){&src.image},
                           &(const visum_image *){&dst.image}, options));
    assert_holds(&dst, &expected);
    guarded_destroy(&src);
    guarded_destroy(&dst);
    assert_ok(visum_image_free(&values));
    assert_ok(visum_image_free(&expected));
    visum_stream_destroy(reference);
}

/* Splits `values` into parts with so many channels, and merges those again. */
static void check_split_and_merge(visum_stream *stream, visum_image values, const int *channels,
                                  int count, random_state *random)
{
    guarded_image whole = place(stream, &values, true, random), parts[MAX_PARTS];
    guarded_image merged = place(stream, &values, false, random);
    visum_image expected[MAX_PARTS], views[MAX_PARTS] = {{0}};
    for (int i = 0, first = 0; i < count; first += channels[i++]) {
        expected[i] = visum_channels_of(&values, first, channels[i]);
        parts[i] = place(stream, &expected[i], false, random);
        views[i] = parts[i].image;
    }
    assert_ok(visum_split(stream, &whole.image, views, count));
    assert_ok(visum_merge(stream, views, count, &merged.image));
    assert_holds(&merged, &values);
    for (int i = 0; i < count; i++) {
        assert_holds(&parts[i], &expected[i]);
        guarded_destroy(&parts[i]);
    }
    guarded_destroy(&whole);
    guarded_destroy(&merged);
    assert_ok(visum_image_free(&values));
}

static void six_planes_and_three_colour_images(void **state)
{
    visum_image six = random_values(VISUM_U8, 70, 3, 6, 1);
    for (int64_t i = 0; i < element_count(&six); i++)
        ((uint8_t *)six.data)[i] = (uint8_t)(1 + i % 6);
    check_split_and_merge(*state, six, (const int[]){1, 1, 1, 1, 1, 1}, 6, NULL);
    check_split_and_merge(*state, random_values(VISUM_U8, 70, 3, 9, 1), (const int[]){3, 3, 3}, 3,
                          NULL);
}

static void any_parts_in_any_layouts(void **state)
{
    static const visum_type types[] = {VISUM_U8, VISUM_U8, VISUM_F16, VISUM_S32, VISUM_F64};
    random_state random = {7};
    for (int i = 0; i < 120; i++) {
        const int count = 1 + i % (i % 2 ? 4 : MAX_PARTS);
        int channels[MAX_PARTS], total = 0;
        for (int part = 0; part < count; part++) {
            channels[part] = i % 7 == 0 ? (int)random_between(&random, 1, 3) : 1 + (i % 7 == 1);
            total += channels[part];
        }
        const int64_t width = random_between(&random, 1, i % 9 ? 150 : 2600);
        check_split_and_merge(*state, random_values(types[i % 5], width, 2, total, 1 + i % 3 / 2),
                              channels, count, &random);
    }
}

static void parts_that_do_not_fit_are_refused(void **state)
{
    const visum_image shape = visum_dense_image(VISUM_U8, 8, 4, 3, 1);
    guarded_image src = place(*state, &shape, false, NULL);
    guarded_image dst = place(*state, &shape, false, NULL);
    visum_image parts[] = {visum_channels_of(&dst.image, 0, 1),
                           visum_channels_of(&dst.image, 1, 2)};
    assert_refused(visum_split(*state, &src.image, parts, 1), VISUM_ERROR_SHAPE,
                   "split: src has 3 channels, but dsts has 1 in 1 image");
    assert_refused(visum_merge(*state, parts, 0, &src.image), VISUM_ERROR_SHAPE, "0 images");
    assert_refused(visum_merge(*state, NULL, 2, &src.image), VISUM_ERROR_ARGUMENT, "srcs is NULL");
    assert_refused(visum_merge(*state, parts, 2, &dst.image), VISUM_ERROR_ARGUMENT,
                   "srcs[0] overlaps dst");
    parts[1].type = VISUM_S8;
    assert_refused(visum_split(*state, &src.image, parts, 2), VISUM_ERROR_TYPE,
                   "dsts[1] has type s8, but src has u8");
    parts[1] = visum_channels_of(&dst.image, 0, 2);
    assert_refused(visum_split(*state, &src.image, parts, 2), VISUM_ERROR_ARGUMENT,
                   "dsts[1] overlaps dsts[0]");
    parts[1].width = 7;
    assert_refused(visum_split(*state, &src.image, parts, 2), VISUM_ERROR_SHAPE,
                   "dsts[1] is 7x4 in a batch of 1, but src is 8x4");
    assert_true(guarded_read(&src, NULL) && guarded_read(&dst, NULL));
    guarded_destroy(&src);
    guarded_destroy(&dst);
}

static void options_that_do_not_fit_are_refused(void **state)
{
    const visum_image shape = visum_dense_image(VISUM_U8, 8, 8, 3, 1);
    guarded_image guarded = place(*state, &shape, false, NULL);
    const visum_image *image = &guarded.image;
    assert_refused(visum_transpose(*state, image, image), VISUM_ERROR_ARGUMENT, "dst overlaps src");
    assert_refused(visum_flip(*state, image, image, NULL), VISUM_ERROR_ARGUMENT, "overlaps");

    visum_reorder_channels_options reorder = visum_reorder_channels_defaults();
    reorder.order = (visum_list){(const double[]){0, 3, 1.5}, 3};
    assert_refused(visum_reorder_channels(*state, image, image, &reorder), VISUM_ERROR_ARGUMENT,
                   "order has 3; it must have whole numbers from 0 to 2");
    reorder.order = (visum_list){reorder.order.values + 2, 1};
    assert_refused(visum_reorder_channels(*state, image, image, &reorder), VISUM_ERROR_ARGUMENT,
                   "order has 1.5");

    visum_pad_options pad = visum_pad_defaults();
    pad.value = (visum_list){(const double[]){1, 0}, 2};
    assert_refused(visum_pad(*state, image, image, &pad), VISUM_ERROR_SHAPE,
                   "value has 2 numbers for 3 channels");
    pad.top = pad.left = INT32_MAX;
    assert_refused(visum_pad(*state, image, image, &pad), VISUM_ERROR_LIMIT, "the padded image");

    visum_to_tensor_options tensor = visum_to_tensor_defaults();
    tensor.std = pad.value;
    assert_refused(visum_to_tensor(*state, image, image, &tensor), VISUM_ERROR_ARGUMENT,
                   "std has 0");
    tensor.dtype = VISUM_U8;
    assert_refused(visum_to_tensor(*state, image, image, &tensor), VISUM_ERROR_TYPE, "f32 or f16");
    assert_true(guarded_read(&guarded, NULL));
    guarded_destroy(&guarded);
}

static void any_order_of_channels(void **state)
{
    static const visum_type types[] = {VISUM_U8, VISUM_U16, VISUM_U8, VISUM_F32, VISUM_S64};
    random_state random = {11};
    for (int i = 0; i < 150; i++) {
        const int64_t channels = random_between(&random, 1, i % 8 ? 4 : 70);
        double order[70];
        visum_reorder_channels_options options = visum_reorder_channels_defaults();
        options.order = (visum_list){order, random_between(&random, 1, i % 7 ? 4 : 70)};
        for (int64_t c = 0; c < options.order.count; c++)
            order[c] = (double)random_between(&random, 0, channels - 1);
        const int64_t width = random_between(&random, 1, 200);
        check_operation(*state, "reorder_channels",
                        random_values(types[i % 5], width, 2, channels, 1), &options, &random);
    }
}

static void several_tiles_of_every_cell_size(void **state)
{
    random_state random = {3};
    check_operation(*state, "transpose", random_values(VISUM_U8, 528, 144, 1, 1), NULL, NULL);
    check_operation(*state, "rotate90", random_values(VISUM_U8, 131, 531, 1, 1), NULL, NULL);
    for (int channels = 1; channels <= 17; channels++)
        check_operation(*state, "rotate90", random_values(VISUM_U8, 67, 259, channels, 1), NULL,
                        &random);
}

static void rows_of_several_segments(void **state)
{
    random_state random = {5};
    visum_pad_options pad = visum_pad_defaults();
    pad.top = 1;
    pad.left = 301;
    pad.value = (visum_list){(const double[]){114}, 1};
    for (int i = 0; i < 10; i++) {
        const visum_type type = i < 5 ? VISUM_U8 : VISUM_U16;
        pad.border = i / 2;
        check_operation(*state, "pad", random_values(type, 2300, 2, 1 + i % 5, 1), &pad, &random);
        check_operation(*state, "flip", random_values(type, 6300, 2, 1 + i % 5, 1), NULL, &random);
        check_operation(*state, "decimate", random_values(type, 6301, 3, 1 + i % 5, 1), NULL,
                        &random);
    }
}

static void a_batch_of_70000_and_a_row_of_3000000(void **state)
{
    check_operation(*state, "transpose", random_values(VISUM_U8, 3, 2, 1, 70000), NULL, NULL);
    check_operation(*state, "reorder_channels", random_values(VISUM_U8, 3, 2, 3, 70000), NULL,
                    NULL);
    check_operation(*state, "flip", random_values(VISUM_U8, 3000000, 1, 1, 1), NULL, NULL);
}

/* The rows lie just where further pixels would, and the sanitizer watches the byte between them. */
static void decimating_reads_nothing_between_rows(void **state)
{
    const visum_image parent = visum_dense_image(VISUM_U8, 64, 8, 1, 1);
    layout where = dense_layout(&parent);
    where.view.width = 63;
    visum_image values = random_values(VISUM_U8, 63, 8, 1, 1), kept = values;
    kept.width = 32;
    kept.pixel_stride = 2;
    guarded_image src =
        guarded_create(*state, &where, visum_stream_allocator(*state)->memory, &values);
    guarded_image dst = place(*state, &kept, false, NULL);
    visum_decimate_options options = visum_decimate_defaults();
    options.step_y = 1;
    assert_ok(visum_decimate(*state, &src.image, &dst.image, &options));
    assert_holds(&dst, &kept);
    guarded_destroy(&src);
    guarded_destroy(&dst);
    assert_ok(visum_image_free(&values));
}

/* Rows padded as a GPU's allocator pads them. */
static guarded_image place_pitched(visum_stream *stream, const visum_image *shape,
                                   const visum_image *contents)
{
    const visum_image parent = visum_dense_image(shape->type, visum_round_up(shape->width, 16),
                                                 shape->height, shape->channels, shape->batch);
    layout where = dense_layout(&parent);
    where.view.width = shape->width;
    return guarded_create(stream, &where, visum_stream_allocator(stream)->memory, contents);
}

static void every_other_pixel_of_aligned_rows(void **state)
{
    for (int i = 0; i < 4 * 34; i++) {
        const int64_t width = 1 + i / 4 + (i % 5 ? 0 : 1600);
        visum_image values = random_values(VISUM_U8, width, 1 + i % 7, 1 + i % 4, 1 + i % 3);
        visum_image kept = values;
        kept.width = visum_div_up(values.width, 2);
        kept.height = visum_div_up(values.height, 2);
        kept.pixel_stride *= 2;
        kept.row_stride *= 2;
        guarded_image src = place_pitched(*state, &values, &values);
        guarded_image dst = place_pitched(*state, &kept, NULL);
        assert_ok(visum_decimate(*state, &src.image, &dst.image, NULL));
        assert_holds(&dst, &kept);
        guarded_destroy(&src);
        guarded_destroy(&dst);
        assert_ok(visum_image_free(&values));
    }
}

static void a_border_of_very_large_pixels(void **state)
{
    visum_image values = random_values(VISUM_F64, 3, 2, 200, 1);
    visum_pad_options pad = visum_pad_defaults();
    pad.top = pad.left = pad.right = 2;
    pad.value = (visum_list){values.data, 200};
    check_operation(*state, "pad", values, &pad, NULL);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(six_planes_and_three_colour_images),
        cmocka_unit_test(any_parts_in_any_layouts),
        cmocka_unit_test(parts_that_do_not_fit_are_refused),
        cmocka_unit_test(options_that_do_not_fit_are_refused),
        cmocka_unit_test(any_order_of_channels),
        cmocka_unit_test(several_tiles_of_every_cell_size),
        cmocka_unit_test(rows_of_several_segments),
        cmocka_unit_test(a_batch_of_70000_and_a_row_of_3000000),
        cmocka_unit_test(decimating_reads_nothing_between_rows),
        cmocka_unit_test(every_other_pixel_of_aligned_rows),
        cmocka_unit_test(a_border_of_very_large_pixels),
    };
    return run_on_each_device(tests);
}
