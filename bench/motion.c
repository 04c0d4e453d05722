/* Inputs for optical flow: a scene that zooms and sways, behind a block that moves by itself. */
#include <math.h>

#include "bench.h"
#include "ops/layout/fill.h"

static void find_motion(float vector[2], const visum_image *image, int64_t x, int64_t y)
{
    const double across = (double)x / (double)image->width - 0.5,
                 down = (double)y / (double)image->height - 0.5;
    const bool is_block = fabs(across - 0.1) < 0.15 && fabs(down) < 0.2;
    vector[0] = (float)(is_block ? -6.5 : 2 + 9 * across + 2 * sin(9 * down));
    vector[1] = (float)(is_block ? 3.25 : 5 * down + sin(11 * across));
}

void paint_flow(const visum_image *flow)
{
    for (int64_t row = 0; row < flow->batch * flow->height; row++)
        for (int64_t x = 0; x < flow->width; x++)
            find_motion(
                (float *)visum_element_at(flow, row / flow->height, row % flow->height, x, 0), flow,
                x, row % flow->height);
}

void paint_frames(const visum_image *first, const visum_image *second, const visum_image *photo)
{
    visum_stream *cpu = NULL;
    visum_image flow;
    visum_remap_options options = visum_remap_defaults();
    options.border = VISUM_BORDER_REFLECT;
    options.interpolation = VISUM_CUBIC;
    paint_video_frame(second, photo, 0);
    require(visum_stream_create(&cpu, "cpu"));
    require(visum_image_alloc(&flow, NULL, VISUM_F32, first->width, first->height, 2, 1));
    paint_flow(&flow);
    require(visum_warp_flow(cpu, second, &flow, first, &options));
    paint_video_frame(second, photo, 1); /* so that their noise differs */
    require(visum_image_free(&flow));
    visum_stream_destroy(cpu);
}

void paint_points(const visum_image *points, const visum_image *frame)
{
    random_state random = {3};
    for (int64_t i = 0; i < points->height; i++) {
        const double place[] = {random_unit(&random) * (double)(frame->width - 1),
                                random_unit(&random) * (double)(frame->height - 1)};
        visum_narrow_values(visum_element_at(points, 0, i, 0, 0), points->type, 2, place, 2);
    }
}

double flow_error(const visum_image *flow)
{
    double sum = 0;
    for (int64_t y = 0; y < flow->height; y++)
        for (int64_t x = 0; x < flow->width; x++) {
            const float *found = (const float *)visum_element_at(flow, 0, y, x, 0);
            float truth[2];
            find_motion(truth, flow, x, y);
            sum += hypotf(found[0] - truth[0], found[1] - truth[1]);
        }
    return sum / (double)(flow->width * flow->height);
}
