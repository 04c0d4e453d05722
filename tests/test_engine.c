/* The kernels around the flow engine, in a program that is small enough for compute-sanitizer.
 * python/test_engine.py tests the engine's options. */
#include <math.h>

#include "core/op.h"
#include "support/contents.h"
#include "support/kernels.h"
#include "support/unit.h"

/* Neither side is a whole number of cells or of tiles. */
enum { WIDTH = 134, HEIGHT = 70, SHIFT = 3 };

/* Two views of one texture, which moves to the right. */
static void draw_frames(visum_image frames[2], visum_stream *stream)
{
    static uint8_t noise[HEIGHT][SHIFT + WIDTH], blurred[HEIGHT][SHIFT + WIDTH];
    const visum_image rough = visum_image_wrap(noise, VISUM_U8, SHIFT + WIDTH, HEIGHT, 1, 0),
                      scene = visum_image_wrap(blurred, VISUM_U8, SHIFT + WIDTH, HEIGHT, 1, 0);
    draw_contents(&rough, CONTENTS_UNIFORM, &(random_state){1});
    visum_stream *host = open_stream("cpu");
    must(visum_box_blur(host, &rough, &scene, NULL));
    visum_stream_destroy(host);
    for (int i = 0; i < 2; i++) {
        visum_image view;
        must(visum_image_crop(&view, &scene, i ? 0 : SHIFT, 0, WIDTH, HEIGHT));
        frames[i] = copy_to_device(stream, &view);
    }
}

static void assert_mostly_shifted(visum_stream *stream, const visum_image *flow)
{
    visum_image host = copy_to_host(stream, flow);
    int64_t near = 0;
    for (int64_t y = 0; y < HEIGHT; y++)
        for (int64_t x = 0; x < WIDTH; x++) {
            const float *vector = (const float *)visum_element_at(&host, 0, y, x, 0);
            near += hypotf(vector[0] - SHIFT, vector[1]) < 0.5F;
        }
    visum_image_free(&host);
    assert_true(near > WIDTH * HEIGHT / 2);
}

static void frames_hints_and_costs_go_through_each_kernel(void **state)
{
    visum_stream *stream = *state;
    visum_image frames[2], flow, cost;
    draw_frames(frames, stream);
    must(visum_image_alloc(&flow, visum_stream_allocator(stream), VISUM_F32, WIDTH, HEIGHT, 2, 1));
    must(visum_image_alloc(&cost, visum_stream_allocator(stream), VISUM_U8, WIDTH, HEIGHT, 1, 1));
    visum_optical_flow_options options = visum_optical_flow_defaults();
    options.method = VISUM_FLOW_ENGINE;
    visum_flow *video = NULL;
    must(visum_flow_create(&video));

    /* The first frame leaves zeros, which are the second's hints. */
    stream->trace = note_launch;
    const visum_status first =
        visum_flow_next(stream, video, &frames[0], NULL, &flow, &cost, &options);
    if (first != VISUM_ERROR_NO_DEVICE) {
        assert_ok(first);
        assert_ok(visum_flow_next(stream, video, &frames[1], &flow, &flow, &cost, &options));
        assert_mostly_shifted(stream, &flow);
        for (const kernel_record *kernel = kernel_records(); kernel->module; kernel++)
            assert_true(kernel->launched || strcmp(kernel->module->name, "engine") != 0);
    }
    visum_flow_destroy(video);
    visum_image_free(&frames[0]);
    visum_image_free(&frames[1]);
    visum_image_free(&flow);
    visum_image_free(&cost);
    if (first == VISUM_ERROR_NO_DEVICE && !standin())
        skip();
    assert_ok(first);
}

int main(void)
{
    choose_devices(ON_GPU);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_hints_and_costs_go_through_each_kernel)};
    return run_on_each_device(tests);
}
