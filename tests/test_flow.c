/* What only C sees of optical flow: scratch, graphs, the handle's memory and absent outputs. */
#include <math.h>

#include "core/op.h"
#include "support/graphs.h"
#include "support/unit.h"

enum { WIDTH = 72, HEIGHT = 40, SHIFT = 20 };

typedef struct scene {
    visum_stream *stream;
    visum_image frames[2], flow, scratch;
} scene;

/* Waves that move SHIFT pixels to the right, with that as their flow. */
static scene open_scene(visum_stream *stream)
{
    scene made = {stream};
    for (int i = 0; i < 2; i++) {
        uint8_t pixels[HEIGHT][WIDTH];
        for (int y = 0; y < HEIGHT; y++)
            for (int x = -i * SHIFT; x < WIDTH - i * SHIFT; x++)
                pixels[y][x + i * SHIFT] =
                    (uint8_t)(128 + 60 * sin(0.41 * x + 0.2 * y) + 50 * sin(0.5 * y - 0.13 * x));
        const visum_image host = visum_image_wrap(pixels, VISUM_U8, WIDTH, HEIGHT, 1, 0);
        made.frames[i] = copy_to_device(stream, &host);
    }
    must(visum_image_alloc(&made.flow, visum_stream_allocator(stream), VISUM_F32, WIDTH, HEIGHT, 2,
                           1));
    must(visum_fill(stream, &made.flow, (const double[]){SHIFT, 0}, 2));
    must(visum_image_alloc(&made.scratch, visum_stream_allocator(stream), VISUM_F32, 1 << 18, 1, 1,
                           1));
    must(visum_stream_set_scratch(stream, made.scratch.data, (size_t)made.scratch.row_stride));
    return made;
}

static void close_scene(scene *work)
{
    must(visum_stream_synchronize(work->stream));
    visum_image_free(&work->frames[0]);
    visum_image_free(&work->frames[1]);
    visum_image_free(&work->flow);
    must(visum_stream_set_scratch(work->stream, NULL, 0));
    visum_image_free(&work->scratch);
}

static void assert_shifted(const scene *work)
{
    visum_image flow = copy_to_host(work->stream, &work->flow);
    double sum = 0;
    for (int64_t y = 0; y < HEIGHT; y++)
        for (int64_t x = 0; x < WIDTH; x++) {
            const float *vector = (const float *)visum_element_at(&flow, 0, y, x, 0);
            sum += hypotf(vector[0] - SHIFT, vector[1]);
        }
    visum_image_free(&flow);
    assert_true(sum < 0.5 * WIDTH * HEIGHT);
}

static void scratch_that_is_full_of_nan_does_not_show(void **state)
{
    scene work = open_scene(*state);
    visum_optical_flow_options options = visum_optical_flow_defaults();
    options.levels = 1;
    for (options.method = 0; options.method < VISUM_FLOW_ENGINE; options.method++) {
        must(visum_fill(*state, &work.scratch, &(double){NAN}, 1));
        must(visum_stream_set_scratch(*state, work.scratch.data, (size_t)work.scratch.row_stride));
        assert_ok(visum_optical_flow(*state, &work.frames[0], &work.frames[1], &work.flow,
                                     &work.flow, &options));
        assert_shifted(&work);
    }
    close_scene(&work);
}

static void scratch_stays_within_300_mb(void **state)
{
    visum_stream *counting = NULL;
    (void)state;
    assert_ok(visum_stream_create_counting(&counting, current_device()));
    for (int64_t batch = 1; batch <= 64; batch *= 8) {
        const visum_image frame = visum_dense_image(VISUM_U8, 1920, 1080, 3, batch),
                          flow = visum_dense_image(VISUM_F32, 1920, 1080, 2, batch);
        visum_optical_flow_options options = visum_optical_flow_defaults();
        visum_interpolate_frames_options between = visum_interpolate_frames_defaults();
        for (; options.method < VISUM_FLOW_ENGINE; between.method = ++options.method) {
            assert_ok(visum_optical_flow(counting, &frame, &frame, &flow, &flow, &options));
            assert_ok(
                visum_interpolate_frames(counting, &frame, &frame, NULL, NULL, &frame, &between));
        }
        assert_ok(visum_splat_flow(counting, &frame, &flow, NULL, &frame, NULL));
        assert_in_range(visum_stream_scratch_peak(counting), 1, 300000000);
    }
    visum_stream_destroy(counting);
}

static visum_status next_frame(const scene *work, visum_flow *video, int index,
                               const visum_optical_flow_options *options)
{
    return visum_flow_next(work->stream, video, &work->frames[index], NULL, &work->flow, NULL,
                           options);
}

static void a_video_allocates_only_at_its_start(void **state)
{
    scene work = open_scene(*state);
    visum_flow *video = NULL;
    visum_stream *counting = NULL;
    assert_ok(visum_flow_create(&video));
    assert_ok(visum_stream_create_counting(&counting, current_device()));
    assert_ok(visum_flow_next(counting, video, &work.frames[0], NULL, &work.flow, NULL, NULL));
    visum_stream_destroy(counting);
    assert_ok(next_frame(&work, video, 0, NULL));
    assert_ok(next_frame(&work, video, 0, NULL));
    const int64_t allocations = standin() ? standin()->allocations : 0;
    visum_optical_flow_options options = visum_optical_flow_defaults();
    options.iterations = 9;
    assert_ok(next_frame(&work, video, 1, &options));
    assert_int_equal(standin() ? standin()->allocations : 0, allocations);
    options.method = VISUM_FLOW_BROX;
    assert_refused(next_frame(&work, video, 0, &options), VISUM_ERROR_ARGUMENT, "reset the handle");
    visum_flow_reset(video);
    assert_ok(next_frame(&work, video, 0, &options));
    assert_refused(next_frame(&work, NULL, 0, NULL), VISUM_ERROR_ARGUMENT, "video is NULL");
    visum_flow_destroy(video);
    close_scene(&work);
}

static void the_engine_and_a_video_refuse_a_graph_without_spoiling_it(void **state)
{
    if (visum_stream_gpu(*state) < 0)
        skip();
    scene work = open_scene(*state);
    visum_flow *video = NULL;
    visum_optical_flow_options options = visum_optical_flow_defaults();
    options.method = VISUM_FLOW_ENGINE;
    assert_ok(visum_flow_create(&video));
    begin_capture(*state);
    assert_refused(next_frame(&work, video, 0, NULL), VISUM_ERROR_CAPTURE, "a pair of frames can");
    assert_refused(
        visum_optical_flow(*state, &work.frames[0], &work.frames[1], NULL, &work.flow, &options),
        VISUM_ERROR_CAPTURE, "the engine cannot be captured");
    assert_ok(
        visum_optical_flow(*state, &work.frames[0], &work.frames[1], &work.flow, &work.flow, NULL));
    const test_graph graph = end_capture(*state);
    replay_graph(*state, graph);
    destroy_graph(*state, graph);
    assert_shifted(&work);
    visum_flow_destroy(video);
    close_scene(&work);
}

/* The test's end shows that nothing is left behind. */
static void the_engine_outlives_each_failed_allocation(void **state)
{
    if (!standin() || visum_stream_gpu(*state) < 0)
        skip();
    scene work = open_scene(*state);
    visum_optical_flow_options options = visum_optical_flow_defaults();
    options.method = VISUM_FLOW_ENGINE;
    assert_ok(visum_stream_trim(*state));
    const int64_t blocks = standin()->live.blocks;
    for (int64_t failing = 1; failing <= 5; failing++) {
        standin()->fail_allocation = failing <= 4 ? failing : 0;
        assert_int_equal(visum_optical_flow(*state, &work.frames[0], &work.frames[1], &work.flow,
                                            &work.flow, &options),
                         failing <= 4 ? VISUM_ERROR_OUT_OF_MEMORY : VISUM_OK);
        assert_int_equal(standin()->live.blocks, blocks + (failing <= 4 ? 0 : 4));
    }
    assert_ok(visum_stream_trim(*state));
    assert_int_equal(standin()->live.blocks, blocks);
    assert_ok(
        visum_optical_flow(*state, &work.frames[0], &work.frames[1], NULL, &work.flow, &options));
    close_scene(&work);
}

static void lists_on_the_host_need_no_scores_or_errors(void **state)
{
    enum { ROOM = 5 };
    scene work = open_scene(*state);
    float corners[ROOM][2], places[ROOM][2];
    uint8_t marks[ROOM];
    int64_t found = 0;
    const visum_image points = visum_image_wrap(corners, VISUM_F32, 2, ROOM, 1, 0),
                      moved = visum_image_wrap(places, VISUM_F32, 2, ROOM, 1, 0),
                      tracked = visum_image_wrap(marks, VISUM_U8, ROOM, 1, 1, 0),
                      count = visum_image_wrap(&found, VISUM_S64, 1, 1, 1, 0);
    assert_ok(visum_good_features(*state, work.frames, NULL, &points, &count, NULL, NULL));
    assert_int_equal(found, ROOM);
    assert_ok(visum_track_points(*state, work.frames, work.frames, &points, NULL, &moved, &tracked,
                                 NULL, NULL));
    for (int i = 0; i < ROOM; i++)
        assert_true(marks[i] == 1 &&
                    hypotf(places[i][0] - corners[i][0], places[i][1] - corners[i][1]) < 1e-3F);
    close_scene(&work);
}

int main(void)
{
    choose_devices(ON_CPU | ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scratch_that_is_full_of_nan_does_not_show),
        cmocka_unit_test(scratch_stays_within_300_mb),
        cmocka_unit_test(a_video_allocates_only_at_its_start),
        cmocka_unit_test(the_engine_and_a_video_refuse_a_graph_without_spoiling_it),
        cmocka_unit_test(the_engine_outlives_each_failed_allocation),
        cmocka_unit_test(lists_on_the_host_need_no_scores_or_errors),
    };
    return run_on_each_device(tests);
}
