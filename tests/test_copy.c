/* visum_copy() between every two kinds of memory, and the checks that all operations share. */
#include "support/cases.h"
#include "support/guarded.h"
#include "support/unit.h"

static bool is_gpu(const visum_stream *stream)
{
    return visum_stream_gpu(stream) >= 0;
}

static void assert_holds(const guarded_image *dst, const visum_image *expected)
{
    visum_image result = dense_host_image(expected);
    assert_true(guarded_read(dst, &result));
    assert_int_equal(first_difference(&result, expected, 0), -1);
    assert_ok(visum_image_free(&result));
}

static visum_image random_values(const visum_image *shape)
{
    visum_image values = dense_host_image(shape);
    draw_contents(&values, CONTENTS_UNIFORM, &(random_state){(uint64_t)element_count(shape)});
    return values;
}

static void check_copy(visum_stream *stream, const layout *from, visum_memory from_memory,
                       const layout *to, visum_memory to_memory)
{
    visum_image values = random_values(&to->view);
    guarded_image src = guarded_create(stream, from, from_memory, &values);
    guarded_image dst = guarded_create(stream, to, to_memory, NULL);
    assert_ok(visum_copy(stream, &src.image, &dst.image));
    assert_holds(&dst, &values);
    guarded_destroy(&src);
    guarded_destroy(&dst);
    assert_ok(visum_image_free(&values));
}

static void every_two_kinds_of_memory_in_any_layouts(void **state)
{
    const int kinds = is_gpu(*state) ? VISUM_MEMORY_DEVICE + 1 : 1;
    random_state random = {4};
    for (int i = 0; i < 160; i++) {
        visum_image shape = {.type = i % 3 ? VISUM_U8 : VISUM_S32, .channels = 1 + i % 5};
        shape.width = random_between(&random, 1, 50);
        shape.height = random_between(&random, 1, 7);
        shape.batch = random_between(&random, 1, 3);
        const layout from = random_layout(&shape, false, &random);
        const layout to = random_layout(&shape, false, &random);
        check_copy(*state, &from, i % kinds, &to, i / kinds % kinds);
    }
}

/* There and back, and within the device. */
static void check_round_trip(visum_stream *stream, const layout *where)
{
    const visum_memory own = visum_stream_allocator(stream)->memory;
    const layout dense = dense_layout(&where->view);
    check_copy(stream, where, own, where, own);
    if (is_gpu(stream)) {
        check_copy(stream, where, VISUM_MEMORY_PAGEABLE, &dense, own);
        check_copy(stream, where, own, where, VISUM_MEMORY_PAGEABLE);
    }
}

static void a_row_longer_than_all_the_staging(void **state)
{
    const visum_image row = visum_dense_image(VISUM_U8, 3000000, 1, 3, 1);
    const layout where = dense_layout(&row);
    check_round_trip(*state, &where);
}

static void a_batch_of_70000_crops(void **state)
{
    const visum_image parents = visum_dense_image(VISUM_U8, 4, 3, 2, 70000);
    layout where = dense_layout(&parents);
    where.view.width = 3;
    where.view.height = 2;
    check_round_trip(*state, &where);
}

static void more_rows_than_a_grid_has(void **state)
{
    const visum_image parent = visum_dense_image(VISUM_U16, 9, 140000, 1, 1);
    layout where = dense_layout(&parent);
    where.view.width = 8;
    check_round_trip(*state, &where);
}

static void a_pixel_larger_than_a_staging_slot(void **state)
{
    const visum_image pixels = visum_dense_image(VISUM_S64, 2, 1, 300000, 1);
    const layout where = dense_layout(&pixels);
    check_round_trip(*state, &where);
}

static void a_pageable_source_is_consumed_on_return(void **state)
{
    enum { ROWS = 20, WIDTH = 100 };
    uint8_t row[WIDTH], all[ROWS][WIDTH];
    const visum_image source = visum_image_wrap(row, VISUM_U8, WIDTH, 1, 1, 0);
    const visum_image result = visum_image_wrap(all, VISUM_U8, WIDTH, ROWS, 1, 0);
    visum_image image, line;
    assert_ok(visum_image_alloc_like(&image, visum_stream_allocator(*state), &result));
    for (int y = 0; y < ROWS; y++) {
        memset(row, y, sizeof row);
        assert_ok(visum_image_crop(&line, &image, 0, y, WIDTH, 1));
        assert_ok(visum_copy(*state, &source, &line));
    }
    assert_ok(visum_copy(*state, &image, &result));
    for (int i = 0; i < ROWS * WIDTH; i++)
        assert_int_equal(all[i / WIDTH][i % WIDTH], i / WIDTH);
    assert_ok(visum_image_free(&image));
}

static void mismatched_operands_are_refused_with_nothing_written(void **state)
{
    const visum_image shape = visum_dense_image(VISUM_U8, 16, 8, 3, 1);
    const layout where = dense_layout(&shape);
    guarded_image both =
        guarded_create(*state, &where, visum_stream_allocator(*state)->memory, NULL);
    visum_image left, other;
    assert_ok(visum_image_crop(&left, &both.image, 0, 0, 8, 8));
    assert_ok(visum_image_crop(&other, &both.image, 7, 0, 8, 8));
    assert_refused(visum_copy(*state, &left, &other), VISUM_ERROR_ARGUMENT, "dst overlaps src");
    assert_ok(visum_image_crop(&other, &both.image, 8, 0, 8, 7));
    assert_refused(visum_copy(*state, &left, &other), VISUM_ERROR_SHAPE,
                   "copy: dst is 8x7 with 3 channels; it must be 8x8 with 3 channels");
    other.height = 8;
    other.type = VISUM_S8;
    assert_refused(visum_copy(*state, &left, &other), VISUM_ERROR_TYPE, "s8; it must be u8");
    other.type = VISUM_U8;
    other.channel_stride = 0;
    assert_refused(visum_copy(*state, &left, &other), VISUM_ERROR_ARGUMENT, "share memory");
    assert_refused(visum_copy(*state, &left, NULL), VISUM_ERROR_ARGUMENT, "dst is NULL");
    assert_refused(visum_copy(*state, NULL, &left), VISUM_ERROR_ARGUMENT, "src is NULL");
    assert_refused(visum_copy(*state, &shape, &both.image), VISUM_ERROR_ARGUMENT,
                   "src has no data");
    assert_true(guarded_read(&both, NULL));

    assert_ok(visum_image_crop(&other, &both.image, 8, 0, 8, 8));
    assert_ok(visum_copy(*state, &left, &other));
    assert_false(guarded_read(&both, NULL));
    guarded_destroy(&both);
}

static void memory_of_the_wrong_kind_is_never_moved_silently(void **state)
{
    uint8_t pixel = 0;
    double results[2];
    visum_image src = visum_image_wrap(&pixel, VISUM_U8, 1, 1, 1, 0);
    const visum_image mean = visum_image_wrap(&results[0], VISUM_F64, 1, 1, 1, 0);
    const visum_image stddev = visum_image_wrap(&results[1], VISUM_F64, 1, 1, 1, 0);
    if (is_gpu(*state))
        assert_refused(visum_mean_stddev(*state, &src, NULL, &mean, &stddev),
                       VISUM_ERROR_WRONG_MEMORY,
                       "src is in pageable memory, but the stream runs on cuda");
    src.memory = VISUM_MEMORY_DEVICE;
    src.device = 5;
    assert_refused(visum_mean_stddev(*state, &src, NULL, &mean, &stddev), VISUM_ERROR_WRONG_MEMORY,
                   "src is in device memory on cuda:5, but the stream runs on");
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_two_kinds_of_memory_in_any_layouts),
        cmocka_unit_test(a_row_longer_than_all_the_staging),
        cmocka_unit_test(a_batch_of_70000_crops),
        cmocka_unit_test(more_rows_than_a_grid_has),
        cmocka_unit_test(a_pixel_larger_than_a_staging_slot),
        cmocka_unit_test(a_pageable_source_is_consumed_on_return),
        cmocka_unit_test(mismatched_operands_are_refused_with_nothing_written),
        cmocka_unit_test(memory_of_the_wrong_kind_is_never_moved_silently),
    };
    return run_on_each_device(tests);
}
