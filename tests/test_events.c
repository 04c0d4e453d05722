/* Events, memory in stream order, and what else bindings need to share arrays with others. */
#include "support/graphs.h"
#include "support/unit.h"

static void an_event_orders_another_stream(void **state)
{
    visum_stream *first = *state, *second = open_stream(current_device());
    visum_event *event = NULL;
    visum_image image;
    assert_ok(visum_event_create(&event));
    assert_ok(
        visum_image_alloc(&image, visum_stream_ordered_allocator(first), VISUM_U8, 300, 200, 1, 1));
    assert_ok(visum_fill(first, &image, &(double){7}, 1));
    assert_ok(visum_event_record(event, first));
    assert_ok(visum_event_wait(event, second));
    visum_image seen = copy_to_host(second, &image);
    assert_int_equal(((uint8_t *)seen.data)[199 * seen.row_stride + 299], 7);
    assert_ok(visum_image_free(&image));
    visum_image_free(&seen);
    visum_stream_destroy(second);
    visum_event_destroy(event);
}

static void an_event_is_reached_once_its_work_is_done(void **state)
{
    visum_event *event = NULL;
    visum_image image;
    int32_t reached = 0;
    assert_ok(visum_event_create(&event));
    assert_ok(visum_event_query(event, &reached));
    assert_int_equal(reached, 1);

    const int gpu = visum_stream_gpu(*state);
    must(visum_image_alloc(&image, visum_stream_allocator(*state), VISUM_U8, 9, 9, 1, 1));
    for (int whole_gpu = 0; whole_gpu <= (gpu >= 0); whole_gpu++) {
        must(visum_fill(*state, &image, &(double){1}, 1));
        assert_ok(visum_event_record(event, *state));
        assert_ok(visum_event_query(event, &reached));
        /* The stand-in runs nothing until it must. */
        assert_true(gpu < 0 ? reached : !standin() || !reached);
        assert_ok(whole_gpu ? visum_gpu_synchronize(gpu) : visum_event_wait(event, NULL));
        assert_ok(visum_event_query(event, &reached));
        assert_int_equal(reached, 1);
    }
    visum_image_free(&image);
    visum_event_destroy(event);
}

static void ordered_memory_is_refused_under_capture(void **state)
{
    assert_false(visum_stream_is_captured(*state));
    if (visum_stream_gpu(*state) < 0)
        return;
    const visum_allocator *allocator = visum_stream_ordered_allocator(*state);
    visum_image image, other;
    assert_ok(visum_image_alloc(&image, allocator, VISUM_U8, 9, 9, 1, 1));
    begin_capture(*state);
    assert_true(visum_stream_is_captured(*state));
    assert_refused(visum_image_alloc_like(&other, allocator, &image), VISUM_ERROR_CAPTURE,
                   "captured");
    assert_refused(visum_image_free(&image), VISUM_ERROR_CAPTURE, "captured");
    destroy_graph(*state, end_capture(*state));
    assert_ok(visum_image_free(&image));
}

static void addresses_are_located(void **state)
{
    for (visum_memory kind = 0; visum_stream_gpu(*state) >= 0 && kind <= VISUM_MEMORY_DEVICE;
         kind++) {
        visum_image image;
        visum_memory memory = -1;
        int32_t device = -1;
        must(visum_image_alloc(&image, allocator_for(*state, kind), VISUM_U8, 9, 9, 1, 1));
        assert_ok(visum_memory_locate((uint8_t *)image.data + 5, &memory, &device));
        assert_int_equal(memory, kind);
        assert_int_equal(device, kind == VISUM_MEMORY_PAGEABLE ? 0 : visum_stream_gpu(*state));
        visum_image_free(&image);
    }
    assert_refused(visum_memory_locate(state, NULL, NULL), VISUM_ERROR_ARGUMENT, "memory is NULL");
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_orders_another_stream),
        cmocka_unit_test(an_event_is_reached_once_its_work_is_done),
        cmocka_unit_test(ordered_memory_is_refused_under_capture),
        cmocka_unit_test(addresses_are_located),
    };
    return run_on_each_device(tests) != 0;
}
