/* What only a GPU stream has: capture, wrapped streams, contexts, its allocators and textures. */
#include <pthread.h>

#include "core/stream.h"
#include "support/graphs.h"
#include "support/measure.h"
#include "support/unit.h"

/* A GPU with no pools can capture only in a block of the caller's. */
static visum_image lend_block_if_needed(visum_stream *stream)
{
    visum_image block = {0};
    if (!stream->device.context->pool) {
        must(visum_image_alloc(&block, visum_stream_allocator(stream), VISUM_U8, 1 << 20, 1, 1, 1));
        must(visum_stream_set_scratch(stream, block.data, (size_t)block.width));
    }
    return block;
}

static void a_first_call_is_captured_and_outlives_the_streams_scratch(void **state)
{
    visum_stream *stream = *state;
    measure_job job = measure_create(stream, 64), larger = measure_create(stream, 200);
    visum_image block = lend_block_if_needed(stream);
    for (int warm = 0; warm < 2; warm++) {
        begin_capture(stream);
        assert_ok(measure_mean(stream, &job));
        const test_graph graph = end_capture(stream);
        assert_ok(visum_stream_trim(stream));
        for (int value = 1; value <= 3; value++) {
            assert_int_equal(measure_now(stream, &larger, 50), 50);
            assert_ok(measure_fill(stream, &job, value));
            replay_graph(stream, graph);
            assert_int_equal(measured(&job), value);
        }
        destroy_graph(stream, graph);
    }
    assert_ok(visum_image_free(&block));
    measure_destroy(&job);
    measure_destroy(&larger);
}

static void calls_that_would_wait_are_refused_and_the_capture_survives(void **state)
{
    visum_stream *stream = *state;
    double pageable[4] = {0};
    measure_job job = measure_create(stream, 1), waiting = job;
    waiting.results = visum_image_wrap(pageable, VISUM_F64, 2, 2, 1, 0);
    const visum_image host = visum_image_wrap(pageable, VISUM_U8, 1, 1, 2, 0);
    visum_timer *timer = NULL;
    assert_ok(visum_timer_create(&timer, stream));

    begin_capture(stream);
    assert_refused(visum_stream_synchronize(stream), VISUM_ERROR_CAPTURE, "being captured");
    assert_refused(visum_stream_trim(stream), VISUM_ERROR_CAPTURE, "trimming");
    assert_refused(visum_timer_start(timer), VISUM_ERROR_CAPTURE, "timing");
    assert_refused(visum_copy(stream, &host, &job.image), VISUM_ERROR_CAPTURE, "pageable");
    assert_refused(visum_copy(stream, &job.image, &host), VISUM_ERROR_CAPTURE, "pageable");
    assert_refused(measure_mean(stream, &waiting), VISUM_ERROR_CAPTURE, "a result in pageable");
    if (!stream->device.context->pool)
        assert_refused(measure_mean(stream, &job), VISUM_ERROR_CAPTURE, "set_scratch");
    assert_ok(measure_fill(stream, &job, 7));
    const test_graph graph = end_capture(stream);

    replay_graph(stream, graph);
    assert_ok(measure_mean(stream, &waiting));
    assert_int_equal(measured(&waiting), 7);
    destroy_graph(stream, graph);
    visum_timer_destroy(timer);
    measure_destroy(&job);
}

static void a_side_stream_joins_a_capture(void **state)
{
    visum_stream *stream = *state, *side = open_stream(current_device());
    measure_job job = measure_create(stream, 64);
    visum_image block = lend_block_if_needed(stream);
    begin_capture(stream);
    assert_ok(visum_stream_wait(side, stream));
    assert_ok(measure_fill(side, &job, 5));
    assert_ok(visum_stream_wait(stream, side));
    assert_ok(measure_mean(stream, &job));
    const test_graph graph = end_capture(stream);
    assert_int_equal(measure_now(side, &job, 1), 1);
    replay_graph(stream, graph);
    assert_int_equal(measured(&job), 5);
    destroy_graph(stream, graph);
    visum_stream_destroy(side);
    assert_ok(visum_image_free(&block));
    measure_destroy(&job);
}

static void *work_on_own_stream(void *result)
{
    visum_stream *stream = open_stream(current_device());
    measure_job *job = result;
    *job = measure_create(stream, 32);
    measure_now(stream, job, 6);
    visum_stream_destroy(stream);
    return NULL;
}

static void another_threads_work_does_not_spoil_a_capture(void **state)
{
    measure_job job = measure_create(*state, 8), other;
    pthread_t thread;
    begin_capture(*state);
    assert_ok(measure_fill(*state, &job, 2));
    assert_int_equal(pthread_create(&thread, NULL, work_on_own_stream, &other), 0);
    pthread_join(thread, NULL);
    destroy_graph(*state, end_capture(*state));
    assert_int_equal(measured(&other), 6);
    measure_destroy(&other);
    measure_destroy(&job);
}

static void a_wrapper_orders_with_the_callers_stream(void **state)
{
    visum_stream *owner = *state, *wrapper = NULL;
    const int gpu = visum_stream_gpu(owner);
    measure_job job = measure_create(owner, 300);
    assert_ok(visum_stream_wrap(&wrapper, visum_stream_native(owner), gpu));
    assert_ptr_equal(visum_stream_native(wrapper), visum_stream_native(owner));
    for (int delay = 0; delay < 10; delay++)
        assert_ok(measure_fill(owner, &job, 100 + delay));
    assert_ok(measure_fill(owner, &job, 7));
    assert_ok(measure_mean(wrapper, &job));
    visum_stream_destroy(wrapper);
    assert_ok(visum_stream_synchronize(owner));
    assert_int_equal(measured(&job), 7);

    assert_ok(visum_stream_wrap(&wrapper, NULL, gpu));
    assert_int_equal(measure_now(wrapper, &job, 8), 8);
    visum_stream_destroy(wrapper);
    if (visum_gpu_count() > 1)
        assert_refused(visum_stream_wrap(&wrapper, visum_stream_native(owner), !gpu),
                       VISUM_ERROR_ARGUMENT, "the stream is on cuda:");
    measure_destroy(&job);
}

static void check_context_is_kept(visum_stream *stream, cu_context expected)
{
    measure_job job = measure_create(stream, 8);
    assert_int_equal(measure_now(stream, &job, 3), 3);
    assert_refused(visum_copy(stream, NULL, NULL), VISUM_ERROR_ARGUMENT, "NULL");
    measure_destroy(&job);
    visum_stream_destroy(open_stream(current_device()));

    cu_context current = NULL;
    int mode = VCU_STREAM_CAPTURE_MODE_GLOBAL;
    assert_ok(VISUM_CU(cuCtxGetCurrent, &current));
    assert_ok(VISUM_CU(cuThreadExchangeStreamCaptureMode, &mode));
    assert_ptr_equal(current, expected);
    assert_int_equal(mode, VCU_STREAM_CAPTURE_MODE_GLOBAL);
}

static void the_callers_context_is_restored(void **state)
{
    check_context_is_kept(*state, NULL);
    for (const char *const *name = test_devices(); *name; name++) {
        visum_stream *other = open_stream(*name);
        cu_context context = other->device.context->handle;
        assert_ok(VISUM_CU(cuCtxPushCurrent, context));
        check_context_is_kept(*state, context);
        assert_ok(VISUM_CU(cuCtxPopCurrent, &context));
        visum_stream_destroy(other);
    }
}

static void pinned_and_managed_images_serve_the_cpu_too(void **state)
{
    visum_stream *host = open_stream("cpu");
    const double values[] = {11, 12};
    visum_image pinned, managed, huge;
    assert_ok(visum_image_alloc(&pinned, allocator_for(*state, VISUM_MEMORY_PINNED), VISUM_U8, 130,
                                3, 1, 1));
    assert_ok(
        visum_image_alloc_like(&managed, allocator_for(*state, VISUM_MEMORY_MANAGED), &pinned));
    assert_true(pinned.row_stride == 192 && managed.row_stride == 256);
    assert_ok(visum_fill(*state, &managed, &values[0], 1));
    assert_ok(visum_stream_wait(host, *state));
    assert_ok(visum_copy(host, &managed, &pinned));
    assert_int_equal(((uint8_t *)pinned.data)[2 * 192 + 129], 11);
    assert_refused(visum_fill(*state, &pinned, &values[1], 1), VISUM_ERROR_WRONG_MEMORY, "pinned");

    assert_refused(
        visum_image_alloc(&huge, visum_stream_allocator(*state), VISUM_U8, 1 << 22, 1 << 22, 1, 1),
        VISUM_ERROR_OUT_OF_MEMORY, "17592186044416 bytes of device memory");
    assert_ok(visum_fill(*state, &managed, &values[1], 1));
    assert_ok(visum_image_free(&managed));
    assert_ok(visum_image_free(&pinned));
    visum_stream_destroy(host);
}

static void images_cross_between_gpus(void **state)
{
    if (visum_gpu_count() < 2)
        skip();
    visum_stream *far = open_stream(visum_stream_gpu(*state) ? "cuda:0" : "cuda:1");
    uint16_t sent[3][5], received[3][5] = {{0}};
    for (int i = 0; i < 15; i++)
        sent[i / 5][i % 5] = (uint16_t)(1000 + i);
    const visum_image source = visum_image_wrap(sent, VISUM_U16, 5, 3, 1, 0);
    const visum_image result = visum_image_wrap(received, VISUM_U16, 5, 3, 1, 0);
    visum_image there = copy_to_device(far, &source);
    assert_ok(visum_stream_wait(*state, far));
    visum_image here = copy_to_device(*state, &there);
    assert_ok(visum_stream_wait(far, *state));
    assert_ok(visum_copy(far, &here, &result));
    assert_memory_equal(received, sent, sizeof sent);

    there.pixel_stride = 4;
    assert_refused(visum_copy(*state, &there, &here), VISUM_ERROR_WRONG_MEMORY, "another GPU");
    assert_ok(visum_image_free(&there));
    assert_ok(visum_image_free(&here));
    visum_stream_destroy(far);
}

static visum_status try_texture(visum_stream *stream, const visum_image *image,
                                const visum_texture_options *options)
{
    uint64_t texture = 0;
    VISUM_TRY(visum_texture_create(stream, image, &texture, options));
    assert_int_not_equal(texture, 0);
    return visum_texture_destroy(stream, texture);
}

static void the_driver_takes_every_texture_that_visum_does(void **state)
{
    int made = 0;
    for (int i = 0; i < 4 * (VISUM_S64 + 1); i++) {
        visum_image image;
        assert_ok(
            visum_image_alloc(&image, visum_stream_allocator(*state), i / 4, 33, 7, 1 + i % 4, 1));
        for (int choice = 0; choice < 8 * (VISUM_BORDER_REFLECT101 + 1); choice++) {
            visum_texture_options options = visum_texture_defaults();
            options.linear = choice & 1;
            options.normalized_coordinates = choice & 2;
            options.normalized_values = choice & 4;
            options.border = choice / 8;
            const visum_status status = try_texture(*state, &image, &options);
            if (status < VISUM_ERROR_SHAPE)
                fail_msg("%s", visum_last_error());
            made += status == VISUM_OK;
        }
        assert_ok(visum_image_free(&image));
    }
    /* 3 counts of channels and 6 ways of addressing; 3 ways of reading each of the 4 small integer
     * types, 2 each float type and 1 each 32-bit integer. */
    assert_int_equal(made, 3 * 6 * (4 * 3 + 2 * 2 + 2));
}

static void a_texture_that_cannot_be_made_says_why(void **state)
{
    visum_image image, view;
    assert_ok(visum_image_alloc(&image, visum_stream_allocator(*state), VISUM_U8, 8, 140000, 1, 1));
    assert_refused(try_texture(*state, &image, NULL), VISUM_ERROR_LIMIT, "textures go up to");
    assert_ok(visum_image_crop(&view, &image, 1, 0, 4, 4));
    assert_refused(try_texture(*state, &view, NULL), VISUM_ERROR_ARGUMENT, "must be aligned to");
    assert_ok(visum_image_crop(&view, &image, 0, 0, 4, 4));
    assert_ok(try_texture(*state, &view, NULL));

    visum_texture_options options = visum_texture_defaults();
    options.linear = 1;
    assert_refused(try_texture(*state, &view, &options), VISUM_ERROR_ARGUMENT, "linear needs");
    options.border = VISUM_BORDER_WRAP;
    assert_refused(try_texture(*state, &view, &options), VISUM_ERROR_ARGUMENT, "border is wrap");
    view.row_stride = 19;
    assert_refused(try_texture(*state, &view, NULL), VISUM_ERROR_ARGUMENT, "row stride of 19");
    view.memory = VISUM_MEMORY_PAGEABLE;
    assert_refused(try_texture(*state, &view, NULL), VISUM_ERROR_WRONG_MEMORY, "pageable");
    visum_stream *host = open_stream("cpu");
    assert_refused(try_texture(host, &view, NULL), VISUM_ERROR_ARGUMENT, "runs on a GPU");
    visum_stream_destroy(host);
    assert_ok(visum_image_free(&image));
}

int main(void)
{
    choose_devices(ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_first_call_is_captured_and_outlives_the_streams_scratch),
        cmocka_unit_test(calls_that_would_wait_are_refused_and_the_capture_survives),
        cmocka_unit_test(a_side_stream_joins_a_capture),
        cmocka_unit_test(another_threads_work_does_not_spoil_a_capture),
        cmocka_unit_test(a_wrapper_orders_with_the_callers_stream),
        cmocka_unit_test(the_callers_context_is_restored),
        cmocka_unit_test(pinned_and_managed_images_serve_the_cpu_too),
        cmocka_unit_test(images_cross_between_gpus),
        cmocka_unit_test(the_driver_takes_every_texture_that_visum_does),
        cmocka_unit_test(a_texture_that_cannot_be_made_says_why),
    };
    return run_on_each_device(tests);
}
