/* What streams do on every device: scratch, dry runs, timers, waits and threads. */
#include <pthread.h>

#include "core/call.h"
#include "support/measure.h"
#include "support/option_text.h"
#include "support/unit.h"

static void a_stream_says_where_it_works(void **state)
{
    visum_device_info info = {.size = sizeof info};
    assert_ok(visum_device_describe(&info, current_device()));
    const visum_allocator *allocator = visum_stream_allocator(*state);
    assert_int_equal(visum_stream_gpu(*state), info.gpu);
    assert_int_equal(visum_stream_native(*state) != NULL, info.gpu >= 0);
    assert_int_equal(allocator->memory, info.gpu < 0 ? VISUM_MEMORY_PAGEABLE : VISUM_MEMORY_DEVICE);
    assert_true(info.processors >= 1 && info.memory_size > 0 && info.model[0]);
    if (info.gpu >= 0) {
        assert_string_equal(info.name, current_device());
        assert_memory_equal(info.architecture, "sm_", 3);
        assert_true(allocator->device == info.gpu && info.driver_version >= 11020);
    }
}

static void scratch_is_kept_until_it_is_trimmed(void **state)
{
    visum_stream *stream = *state;
    measure_job small = measure_create(stream, 20), large = measure_create(stream, 300);
    assert_int_equal(visum_stream_scratch_peak(stream), 0);
    assert_int_equal(measure_now(stream, &small, 3), 3);
    assert_int_equal(measure_now(stream, &large, 4), 4);
    const void *kept = stream->scratch.block;
    assert_true(kept && visum_stream_scratch_peak(stream) >= 180000);
    assert_int_equal(measure_now(stream, &small, 5), 5);
    assert_int_equal(measure_now(stream, &large, 6), 6);
    assert_ptr_equal(stream->scratch.block, kept);
    assert_ok(visum_stream_trim(stream));
    assert_null(stream->scratch.block);
    assert_int_equal(measure_now(stream, &large, 7), 7);
    measure_destroy(&small);
    measure_destroy(&large);
}

static void scratch_is_a_stack_of_aligned_pieces(void **state)
{
    /* The first call has no block yet, and the second has. */
    for (int warm = 0; warm < 2; warm++) {
        visum_call call;
        assert_true(visum_call_begin(&call, *state, "test"));
        const uintptr_t first = (uintptr_t)visum_scratch(&call, 1000);
        const size_t mark = visum_scratch_mark(&call);
        for (int i = 0; i < 2 * VISUM_MAX_OVERFLOWS; i++) {
            const uintptr_t next = (uintptr_t)visum_scratch(&call, 3000);
            assert_int_equal((first | next) % VISUM_SCRATCH_ALIGNMENT, 0);
            assert_true(next >= first + 1000 || next + 3000 <= first);
            assert_true(!warm || next == first + 1024);
            visum_scratch_rewind(&call, mark);
        }
        assert_ok(visum_call_end(&call));
    }
}

static void scratch_over_the_limit_is_not_kept(void **state)
{
    visum_call call;
    assert_true(visum_call_begin(&call, *state, "test"));
    visum_scratch(&call, (256 << 20) + 1);
    assert_ok(visum_call_end(&call));
    assert_null(call.stream->scratch.block);
}

static void a_counting_stream_does_no_work_and_sizes_the_block(void **state)
{
    visum_stream *stream = *state, *counter = NULL;
    measure_job job = measure_create(stream, 100);
    assert_ok(visum_stream_create_counting(&counter, current_device()));
    assert_ok(measure_fill(stream, &job, 9));
    assert_ok(measure_fill(counter, &job, 1));
    assert_ok(measure_mean(counter, &job));
    assert_refused(visum_copy(counter, &job.image, &job.results), VISUM_ERROR_TYPE, "dst");
    assert_ok(visum_stream_synchronize(counter));
    assert_ok(visum_stream_synchronize(stream));
    assert_int_equal(measured(&job), 0);
    const size_t size = visum_stream_scratch_peak(counter);
    visum_stream_destroy(counter);

    visum_image block;
    assert_ok(visum_image_alloc(&block, visum_stream_allocator(stream), VISUM_U8, (int64_t)size + 1,
                                1, 1, 1));
    assert_ok(visum_stream_set_scratch(stream, block.data, size - VISUM_SCRATCH_ALIGNMENT - 1));
    assert_refused(measure_mean(stream, &job), VISUM_ERROR_OUT_OF_MEMORY, "a counting stream");
    assert_ok(visum_stream_synchronize(stream));
    assert_int_equal(measured(&job), 0);

    assert_ok(visum_stream_set_scratch(stream, (uint8_t *)block.data + 1, size));
    assert_ok(measure_mean(stream, &job));
    assert_ok(visum_stream_trim(stream));
    assert_int_equal(measured(&job), 9);
    assert_ok(visum_stream_set_scratch(stream, NULL, 0));
    assert_ok(visum_image_free(&block));
    assert_int_equal(measure_now(stream, &job, 8), 8);
    measure_destroy(&job);
}

static bool is_counted(visum_stream *counter, const visum_op *op, const visum_image *shape)
{
    const visum_image *inputs[VISUM_MAX_OPERANDS] = {NULL}, *outputs[VISUM_MAX_OPERANDS];
    visum_image shapes[VISUM_MAX_OPERANDS];
    for (int i = 0; i < VISUM_MAX_OPERANDS; i++) {
        inputs[i] = i < op->input_count && !visum_op_input(op, i)->optional ? shape : NULL;
        outputs[i] = &shapes[i];
    }
    const visum_bench_case *usual = visum_op_def_of(op)->bench;
    parsed_options parsed;
    parse_option_text(&parsed, op, usual ? usual->options : NULL, 1, NULL);
    const void *options = op->option_count ? &parsed.options : NULL;
    return visum_op_shapes(op, inputs, options, shapes) >= 0 &&
           visum_op_run(op, counter, inputs, outputs, options) >= 0;
}

/* A step for each channel or image would take hours. */
static void counting_ends_however_large_the_job(void **state)
{
    (void)state;
    const visum_image shapes[] = {visum_dense_image(VISUM_U8, 2, 2, (int64_t)1 << 42, 1),
                                  visum_dense_image(VISUM_U8, 4, 4, 1, (int64_t)1 << 40),
                                  visum_dense_image(VISUM_U8, 4, 4, 3, (int64_t)1 << 29)};
    visum_stream *counter = NULL;
    assert_ok(visum_stream_create_counting(&counter, current_device()));
    for (int k = 0; k < VISUM_COUNT(shapes); k++) {
        int counted = 0;
        for (int i = 0; visum_op_at(i); i++)
            counted += is_counted(counter, visum_op_at(i), &shapes[k]);
        assert_true(counted > 0 && is_counted(counter, visum_op_find("clahe"), &shapes[k]));
    }
    visum_stream_destroy(counter);
}

static void a_timer_waits_for_the_work_between_its_marks(void **state)
{
    measure_job job = measure_create(*state, 200);
    visum_timer *timer = NULL;
    double seconds = -1;
    assert_ok(visum_timer_create(&timer, *state));
    assert_refused(visum_timer_stop(timer), VISUM_ERROR_ARGUMENT, "has not been started");
    for (int value = 1; value <= 2; value++) {
        assert_ok(visum_timer_start(timer));
        assert_refused(visum_timer_elapsed(timer, &seconds), VISUM_ERROR_ARGUMENT, "stopped");
        assert_ok(measure_fill(*state, &job, value));
        assert_ok(measure_mean(*state, &job));
        assert_ok(visum_timer_stop(timer));
        assert_ok(visum_timer_elapsed(timer, &seconds));
        assert_true(seconds > 0);
        assert_int_equal(measured(&job), value);
    }
    visum_timer_destroy(timer);
    assert_refused(visum_timer_create(&timer, NULL), VISUM_ERROR_ARGUMENT, "stream is NULL");
    measure_destroy(&job);
}

static void a_stream_waits_for_another(void **state)
{
    visum_stream *producer = *state, *consumer = open_stream(current_device());
    visum_stream *host = open_stream("cpu");
    measure_job job = measure_create(producer, 300);
    for (int value = 1; value <= 3; value++) {
        for (int delay = 0; delay < 5; delay++)
            assert_ok(measure_fill(producer, &job, 100 + delay));
        assert_ok(measure_fill(producer, &job, value));
        assert_ok(visum_stream_wait(consumer, producer));
        assert_ok(measure_mean(consumer, &job));
        assert_ok(visum_stream_wait(consumer, host));
        assert_ok(visum_stream_wait(host, consumer));
        assert_int_equal(measured(&job), value);
    }
    assert_ok(visum_stream_wait(producer, producer));
    assert_refused(visum_stream_wait(producer, NULL), VISUM_ERROR_ARGUMENT, "other is NULL");
    visum_stream_destroy(consumer);
    visum_stream_destroy(host);
    measure_destroy(&job);
}

static void *measure_many_times(void *number)
{
    const int base = *(int *)number;
    visum_stream *stream = open_stream(current_device());
    measure_job job = measure_create(stream, 40 + base);
    *(int *)number = 0;
    for (int value = base; value < base + 20; value++)
        *(int *)number += measure_now(stream, &job, value) == value;
    measure_destroy(&job);
    visum_stream_destroy(stream);
    return NULL;
}

static void separate_streams_are_safe_from_separate_threads(void **state)
{
    (void)state;
    pthread_t threads[6];
    int numbers[VISUM_COUNT(threads)];
    for (int i = 0; i < VISUM_COUNT(threads); i++) {
        numbers[i] = 20 * i;
        assert_int_equal(pthread_create(&threads[i], NULL, measure_many_times, &numbers[i]), 0);
    }
    for (int i = 0; i < VISUM_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < VISUM_COUNT(threads); i++)
        assert_int_equal(numbers[i], 20);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        /* First, so that the threads also race to load the kernels. */
        cmocka_unit_test(separate_streams_are_safe_from_separate_threads),
        cmocka_unit_test(a_stream_says_where_it_works),
        cmocka_unit_test(scratch_is_kept_until_it_is_trimmed),
        cmocka_unit_test(scratch_is_a_stack_of_aligned_pieces),
        cmocka_unit_test(scratch_over_the_limit_is_not_kept),
        cmocka_unit_test(a_counting_stream_does_no_work_and_sizes_the_block),
        cmocka_unit_test(counting_ends_however_large_the_job),
        cmocka_unit_test(a_timer_waits_for_the_work_between_its_marks),
        cmocka_unit_test(a_stream_waits_for_another),
    };
    return run_on_each_device(tests);
}
