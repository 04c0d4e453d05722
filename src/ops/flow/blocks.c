#include "ops/flow/blocks.h"

#include <visum/stats.h>

extern const visum_module visum_module_flow_bytes;

enum { SCRATCH_BYTES = 256 << 20 };

plane_shape visum_plane_shape(int64_t width, int64_t height)
{
    const int64_t pitch = visum_round_up(width, PITCH_FLOATS);
    /* With an odd count of cache lines, planes do not meet in the same sets of a cache. */
    return (plane_shape){(int32_t)width, (int32_t)height, (int32_t)pitch,
                         (uint32_t)(pitch * height) | PITCH_FLOATS};
}

int64_t visum_images_at_once(const visum_call *call, int64_t bytes, int64_t batch)
{
    return call->gpu ? visum_clamp(SCRATCH_BYTES / bytes, 1, batch) : 1;
}

step_grid visum_scratch_planes(visum_call *call, plane_shape shape, int64_t planes, int64_t pairs)
{
    /* Vectors may read past the last plane. */
    const int64_t floats = planes * shape.area + PITCH_FLOATS;
    return (step_grid){visum_scratch(call, pairs * floats * (int64_t)sizeof(float)), floats, shape,
                       (int32_t)pairs};
}

visum_image visum_gray_frame(visum_call *call, const visum_image *frame, visum_color_space order)
{
    if (frame->channels == 1)
        return *frame;
    const visum_image gray =
        visum_scratch_image(call, frame->type, frame->width, frame->height, 1, frame->batch);
    visum_convert_color_options options = visum_convert_color_defaults();
    options.source = frame->channels < 3 ? VISUM_COLOR_GRAY_ALPHA : order;
    visum_run_within(call, &visum_op_def_convert_color, frame, &gray, &options);
    return gray;
}

static bool is_words_of_gray(const visum_image *image, const plane_shape *shape)
{
    return image->type == VISUM_U8 && image->channels == 1 && image->width == shape->width &&
           image->height == shape->height &&
           !(((uintptr_t)image->data |
              (uintptr_t)(image->width | image->row_stride | image->batch_stride)) &
             3);
}

void visum_import_planes(visum_call *call, step_grid grid, const visum_image *image, double factor,
                         plane_id to)
{
    import_args args = {
        grid, visum_view_of(image), image->type, (int32_t)image->channels, (float)factor, to};
    if (!call->gpu || factor != 1 || !is_words_of_gray(image, &grid.shape)) {
        visum_run_step(call, STEP_import, &args.grid, 0);
        return;
    }
    const int64_t tiles =
        visum_plan_grid(&args.grid.tiles, image->width, image->height,
                        (visum_size){4 * STEP_COLUMNS, BYTE_ROWS * STEP_WARPS}, grid.pairs);
    visum_launch(call, &visum_module_flow_bytes, "flow_bytes", (visum_grid){tiles, STEP_THREADS, 0},
                 &args);
}

void visum_import_frame(visum_call *call, step_grid grid, const visum_image *frame,
                        visum_color_space order, plane_id to)
{
    const size_t mark = visum_scratch_mark(call);
    const visum_image gray = visum_gray_frame(call, frame, order);
    visum_import_planes(call, grid, &gray, level_factor(gray.type), to);
    visum_scratch_rewind(call, mark);
}

static void find_peaks(visum_call *call, step_grid grid, plane_id plane, const visum_image *peaks)
{
    visum_image image = *peaks;
    image.data = grid.blocks + plane;
    image.type = VISUM_F32;
    image.width = grid.shape.width;
    image.height = grid.shape.height;
    image.channel_stride = image.pixel_stride = sizeof(float);
    image.row_stride = grid.shape.pitch * image.pixel_stride;
    image.batch_stride = grid.block_floats * image.pixel_stride;
    visum_norm_options options = visum_norm_defaults();
    options.kind = VISUM_NORM_INF;
    visum_run_within(call, &visum_op_def_norm, (visum_image[]){image, {0}, {0}}, peaks, &options);
}

static visum_image scratch_peaks(visum_call *call, int64_t count)
{
    return visum_scratch_dense(call, visum_dense_image(VISUM_F64, 1, 1, 1, count));
}

const double *visum_find_peaks(visum_call *call, step_grid grid, plane_id plane)
{
    const visum_image peaks = scratch_peaks(call, grid.pairs);
    find_peaks(call, grid, plane, &peaks);
    return peaks.data;
}

const double *visum_find_magnitudes(visum_call *call, const visum_image *image, bool is_flow)
{
    const visum_image peaks = scratch_peaks(call, image->batch);
    const size_t mark = visum_scratch_mark(call);
    magnitude_args args = {
        visum_scratch_planes(call, visum_plane_shape(image->width, image->height), 1, image->batch),
        visum_view_of(image), (int32_t)image->channels, is_flow};
    visum_run_step(call, STEP_magnitude, &args.grid, 0);
    find_peaks(call, args.grid, 0, &peaks);
    visum_scratch_rewind(call, mark);
    return peaks.data;
}
