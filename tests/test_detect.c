/* What only C sees of detection: short lists, absent outputs and scratch. */
#include "core/op.h"
#include "support/cascades.h"
#include "support/contents.h"
#include "support/unit.h"

enum { ROOM = 4000, SHORT = 7 };

typedef struct scene {
    visum_stream *stream;
    visum_cascade *cascade;
    visum_image image;
    visum_detect_options options;
    int32_t boxes[ROOM][4];
    int64_t count;
} scene;

static visum_status detect_to_host(scene *work, int64_t capacity)
{
    const visum_image boxes = visum_image_wrap(work->boxes, VISUM_S32, 4, capacity, 1, 0),
                      count = visum_image_wrap(&work->count, VISUM_S64, 1, 1, 1, 0);
    memset(work->boxes, -1, sizeof work->boxes);
    return visum_detect(work->stream, work->cascade, &work->image, &boxes, &count, NULL, NULL,
                        &work->options);
}

static void open_scene(scene *work, visum_stream *stream)
{
    uint8_t pixels[50][70];
    random_state random = {1};
    for (size_t i = 0; i < sizeof pixels; i++)
        ((uint8_t *)pixels)[i] = (uint8_t)random_bits(&random);
    const visum_image host = visum_image_wrap(pixels, VISUM_U8, 70, 50, 1, 0);
    *work =
        (scene){stream, random_cascade(0), copy_to_device(stream, &host), visum_detect_defaults()};
    work->options.min_neighbors = 0;
    assert_ok(detect_to_host(work, ROOM));
    assert_in_range(work->count, SHORT + 1, ROOM - 1);
}

static void close_scene(scene *work)
{
    visum_image_free(&work->image);
    visum_cascade_destroy(work->cascade);
}

static void a_short_list_gets_the_first_boxes_and_the_true_count(void **state)
{
    scene whole;
    open_scene(&whole, *state);
    assert_memory_equal(whole.boxes[whole.count], (int32_t[4]){0}, sizeof *whole.boxes);
    scene part = whole;
    for (int round = 0; round < 3; round++) {
        assert_refused(detect_to_host(&part, SHORT), VISUM_WARNING_OVERFLOW, "only the first 7");
        assert_int_equal(part.count, whole.count);
        assert_memory_equal(part.boxes, whole.boxes, SHORT * sizeof *whole.boxes);
        assert_int_equal(part.boxes[SHORT][0], -1);
    }
    assert_ok(detect_to_host(&part, whole.count));
    close_scene(&whole);
}

static void mistakes_are_named(void **state)
{
    scene work;
    open_scene(&work, *state);
    scene without = work;
    without.cascade = NULL;
    assert_refused(detect_to_host(&without, ROOM), VISUM_ERROR_ARGUMENT, "cascade is NULL");
    assert_refused(visum_detect(*state, work.cascade, &work.image, NULL, NULL, NULL, NULL, NULL),
                   VISUM_ERROR_ARGUMENT, "boxes");
    without.cascade = work.cascade;
    assert_refused(visum_cascade_load(&without.cascade, NULL), VISUM_ERROR_ARGUMENT,
                   "name is NULL");
    assert_null(without.cascade);
    assert_refused(visum_cascade_load_memory(&without.cascade, "<a>", 3), VISUM_ERROR_FORMAT,
                   "line 1");
    assert_refused(visum_cascade_describe(work.cascade, &(visum_cascade_info){0}),
                   VISUM_ERROR_ARGUMENT, "size");
    close_scene(&work);
}

static void scratch_stays_within_300_mb(void **state)
{
    static const int64_t shapes[][3] = {{1920, 1080, 1}, {1920, 1080, 64}, {7680, 4320, 2}};
    if (strcmp(current_device(), "cpu:reference") == 0)
        skip(); /* which is plain, and holds whole integrals */
    visum_cascade *cascade = random_cascade(1);
    visum_stream *counting = NULL;
    (void)state;
    assert_ok(visum_stream_create_counting(&counting, current_device()));
    for (int i = 0; i < VISUM_COUNT(shapes); i++) {
        const int64_t batch = shapes[i][2];
        const visum_image src = visum_dense_image(VISUM_U8, shapes[i][0], shapes[i][1], 3, batch),
                          boxes = visum_dense_image(VISUM_S32, 4, ROOM, 1, batch),
                          count = visum_dense_image(VISUM_S64, 1, 1, 1, batch);
        assert_ok(visum_detect(counting, cascade, &src, &boxes, &count, NULL, NULL, NULL));
        assert_in_range(visum_stream_scratch_peak(counting), 1, 300000000);
    }
    visum_stream_destroy(counting);
    visum_cascade_destroy(cascade);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_list_gets_the_first_boxes_and_the_true_count),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(scratch_stays_within_300_mb),
    };
    return run_on_each_device(tests);
}
