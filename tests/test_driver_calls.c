/* What visum asks of the driver, counted by the stand-in; and each of those calls failing in turn.
 */
#include "core/stream.h"
#include "support/measure.h"
#include "support/placed.h"
#include "support/unit.h"

static void a_warm_operation_neither_waits_nor_allocates(void **state)
{
    for (int op = 0; tested_op(op); op++) {
        if (!standin_can_run(tested_op(op)))
            continue;
        for (int64_t index = 0; index < 100; index += 13) {
            test_case drawn;
            draw_solved_case(&drawn, tested_op(op), index, 0.002);
            placed_case placed = place_case(&drawn, *state, false);
            assert_true(run_case(&placed, *state) >= 0);
            assert_true(has_right_results(&placed));
            const standin_control before = *standin();
            assert_true(run_case(&placed, *state) >= 0);
            assert_int_equal(standin()->waits, before.waits);
            assert_int_equal(standin()->allocations, before.allocations);
            assert_true(standin()->queued > 0);
            assert_true(has_right_results(&placed));
            remove_case(&placed);
            free_case(&drawn);
        }
        release_tested_ops();
    }
}

static void only_pageable_memory_makes_a_copy_wait(void **state)
{
    for (int pair = 0; pair < 9; pair++) {
        visum_image src, dst;
        assert_ok(
            visum_image_alloc(&src, allocator_for(*state, 1 + pair / 3), VISUM_U8, 9, 9, 1, 1));
        assert_ok(visum_image_alloc_like(&dst, allocator_for(*state, 1 + pair % 3), &src));
        const int64_t waits = standin()->waits;
        assert_ok(visum_copy(*state, &src, &dst));
        assert_int_equal(standin()->waits, waits);
        assert_ok(visum_image_free(&src));
        assert_ok(visum_image_free(&dst));
    }
}

static void trimming_gives_back_all_memory(void **state)
{
    const int64_t before = standin()->live.bytes;
    measure_job job = measure_create(*state, 50);
    visum_image host = copy_to_host(*state, &job.image);
    assert_int_equal(measure_now(*state, &job, 2), 2);
    measure_destroy(&job);
    assert_true(standin()->live.bytes > before);
    assert_ok(visum_stream_trim(*state));
    assert_int_equal(standin()->live.bytes, before);
    assert_ok(visum_image_free(&host));
}

static void memory_levels_off_under_crops_of_any_size(void **state)
{
    measure_job job = measure_create(*state, 200), crop = job;
    random_state random = {5};
    const standin_control before = *standin();
    for (int i = 0; i < 500; i++) {
        const int64_t width = random_between(&random, 1, visum_min(1 + i, 200));
        assert_ok(
            visum_image_crop(&crop.image, &job.image, 0, 0, width, random_between(&random, 1, 40)));
        assert_ok(measure_mean(*state, &crop));
    }
    assert_ok(visum_stream_synchronize(*state));
    assert_int_equal(standin()->live.blocks, before.live.blocks + 1);
    assert_in_range(standin()->allocations - before.allocations, 1, 30);
    assert_true(standin()->live.bytes - before.live.bytes <
                2 * (int64_t)visum_stream_scratch_peak(*state));
    measure_destroy(&job);
}

/* Returns whether the countdown ran out. */
static bool disarm(int64_t *countdown, visum_status status)
{
    const bool fired = *countdown == 0;
    *countdown = 0;
    if (status < 0 && countdown == &standin()->fail_allocation)
        assert_refused(status, VISUM_ERROR_OUT_OF_MEMORY, "cannot allocate");
    else if (status < 0)
        assert_refused(status, VISUM_ERROR_DRIVER, standin()->failed_call);
    assert_true(fired || status >= 0);

    cu_context current = NULL;
    assert_ok(VISUM_CU(cuCtxGetCurrent, &current));
    assert_null(current);
    return fired;
}

/* On a new stream each time, so that all of its resources have yet to be made. */
static bool survives_failure(const placed_case *placed, int64_t *countdown, int64_t count)
{
    const standin_resources before = standin()->live;
    visum_stream *stream = open_stream(current_device());
    standin()->failed_call = "";
    *countdown = count;
    const visum_status status = run_case(placed, stream);
    const bool fired = disarm(countdown, status);
    if (status < 0)
        assert_true(run_case(placed, stream) >= 0);
    assert_ok(visum_stream_synchronize(stream));
    assert_true(has_right_results(placed));
    visum_stream_destroy(stream);
    /* A cascade keeps its tables, until release_tested_ops(). */
    if (strcmp(placed->source->op->info.name, "detect") != 0)
        assert_memory_equal(&standin()->live, &before, sizeof before);
    return fired;
}

static void fail_in_turn(visum_stream *stream, int64_t *countdown)
{
    int64_t failures = 0;
    for (int op = 0; tested_op(op); op++) {
        if (!standin_can_run(tested_op(op)))
            continue;
        for (int64_t index = 0; index < 60; index += 17) {
            test_case drawn;
            draw_solved_case(&drawn, tested_op(op), index, 0.002);
            placed_case placed = place_case(&drawn, stream, true);
            for (int64_t count = 1; survives_failure(&placed, countdown, count); count++)
                failures++;
            remove_case(&placed);
            free_case(&drawn);
        }
        release_tested_ops();
    }
    assert_true(failures > 0);
}

static void each_allocation_of_each_operation_fails(void **state)
{
    fail_in_turn(*state, &standin()->fail_allocation);
}

static void each_call_of_each_operation_fails(void **state)
{
    fail_in_turn(*state, &standin()->fail_call);
}

typedef struct objects {
    visum_stream *stream, *other;
    visum_timer *timer;
    visum_arena *arena;
    visum_image image;
    uint64_t texture;
} objects;

static visum_status make_and_use(objects *made)
{
    double seconds = 0;
    uint8_t pixels[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const visum_image host = visum_image_wrap(pixels, VISUM_U8, 3, 2, 1, 0);
    VISUM_TRY(visum_stream_create(&made->stream, current_device()));
    VISUM_TRY(visum_stream_wrap(&made->other, visum_stream_native(made->stream),
                                visum_stream_gpu(made->stream)));
    VISUM_TRY(visum_timer_create(&made->timer, made->stream));
    VISUM_TRY(visum_arena_create(&made->arena, visum_stream_allocator(made->stream), 4096));
    VISUM_TRY(visum_image_alloc_like(&made->image, visum_arena_allocator(made->arena), &host));
    VISUM_TRY(visum_texture_create(made->stream, &made->image, &made->texture, NULL));
    VISUM_TRY(visum_timer_start(made->timer));
    VISUM_TRY(visum_copy(made->stream, &host, &made->image));
    VISUM_TRY(visum_stream_wait(made->other, made->stream));
    VISUM_TRY(visum_copy(made->other, &made->image, &host));
    VISUM_TRY(visum_timer_stop(made->timer));
    VISUM_TRY(visum_timer_elapsed(made->timer, &seconds));
    return visum_stream_trim(made->stream);
}

static void each_call_behind_each_object_fails(void **state)
{
    (void)state;
    const standin_resources before = standin()->live;
    bool fired = true;
    for (int64_t count = 1; fired; count++) {
        objects made = {0};
        standin()->fail_call = count;
        fired = disarm(&standin()->fail_call, make_and_use(&made));
        assert_true(fired || count > 50);
        if (made.texture)
            assert_ok(visum_texture_destroy(made.stream, made.texture));
        visum_arena_destroy(made.arena);
        visum_timer_destroy(made.timer);
        visum_stream_destroy(made.other);
        visum_stream_destroy(made.stream);
        assert_memory_equal(&standin()->live, &before, sizeof before);
    }
}

int main(void)
{
    choose_devices(ON_STANDIN);
    const struct CMUnitTest tests[] = {
        /* First, so that loading the kernels fails too. */
        cmocka_unit_test(each_call_of_each_operation_fails),
        cmocka_unit_test(each_allocation_of_each_operation_fails),
        cmocka_unit_test(each_call_behind_each_object_fails),
        cmocka_unit_test(a_warm_operation_neither_waits_nor_allocates),
        cmocka_unit_test(only_pageable_memory_makes_a_copy_wait),
        cmocka_unit_test(trimming_gives_back_all_memory),
        cmocka_unit_test(memory_levels_off_under_crops_of_any_size),
    };
    return run_on_each_device(tests);
}
