/* denoise for a video: the frame by itself, then its mean with its neighbours, and then that. */
#include <float.h>
#include <math.h>

#include "ops/denoise/denoise_host.h"
#include "ops/denoise/temporal_host.h"

extern const visum_module visum_module_denoise_blend;

static misfit window_misfit(const blend_args *args, int32_t frame, int64_t x, int64_t y,
                            float sigma)
{
    const noise_photo *src = &args->first.src;
    misfit window = {0, 0};
    for (int64_t dy = -BLEND_RADIUS; dy <= BLEND_RADIUS; dy++) {
        const int64_t row = visum_clamp(y + dy, 0, src->view.height - 1);
        misfit line = {0, 0};
        for (int64_t dx = -BLEND_RADIUS; dx <= BLEND_RADIUS; dx++)
            line = add_misfits(line, pixel_misfit(visum_row(&args->frames, frame, row),
                                                  visum_row(&args->first.dst, 0, row),
                                                  visum_clamp(x + dx, 0, src->view.width - 1),
                                                  1 / sigma, src->type, src->channels));
        window = add_misfits(window, line);
    }
    return window;
}

static void blend_row_reference(const void *context, int64_t y, int worker)
{
    const blend_args *args = context;
    const noise_photo *src = &args->first.src;
    const float sigma = sigma_to_remove(&args->first, args->first.levels);
    (void)worker;
    for (int64_t x = 0; x < src->view.width; x++) {
        float sums[4] = {0};
        for (int32_t frame = 0; sigma > 0 && frame < args->frames.batch; frame++) {
            const float weight =
                neighbour_weight(window_misfit(args, frame, x, y, sigma), src->channels);
            for (int32_t c = 0; frame != args->own && c < src->planes; c++)
                sums[c] += weight * blend_difference(visum_row(&args->frames, frame, y),
                                                     visum_row(&args->first.dst, 0, y),
                                                     x * src->channels + c, src->type);
        }
        for (int32_t c = 0; c < src->channels; c++)
            store_mean(args, sigma, x, y, c, sums[c], src->type, src->channels);
    }
}

static void blend(visum_call *call, blend_args *args)
{
    const visum_size tile = call->gpu ? (visum_size){BLEND_WIDTH, BLEND_HEIGHT}
                                      : (visum_size){CPU_BLEND_WIDTH, CPU_BLEND_HEIGHT};
    const int64_t tiles =
        visum_plan_grid(&args->tiles, args->mean.width, args->mean.height, tile, 1);
    if (call->gpu)
        visum_launch(call, &visum_module_denoise_blend, "denoise_blend",
                     (visum_grid){tiles, BLEND_THREADS, sizeof(blend_shared)}, args);
    else if (call->stream->device.level == VISUM_CPU_REFERENCE)
        visum_parallel(call, args->mean.height, blend_row_reference, args);
    else
        visum_parallel(call, tiles, visum_denoise_blend_for(call), args);
}

static void denoise_frame(visum_call *call, const frame_window *window, double sigma)
{
    const visum_image *src = &window->src;
    denoise_args first =
        visum_plan_denoise(call, src, &window->dst, &(visum_denoise_options){.sigma = sigma});
    if (window->frames.batch == 1) {
        visum_run_denoise(call, &first);
        return;
    }
    const visum_image mean =
        visum_scratch_image(call, src->type, src->width, src->height, src->channels, 1);
    denoise_args second = first;
    blend_args args = {first, visum_view_of(&window->frames), visum_view_of(&mean), window->own};
    const noise_args survey = visum_plan_noise(call, &mean);
    visum_run_denoise(call, &first);
    blend(call, &args);
    visum_measure_noise(call, &survey);
    second.src = survey.src;
    second.levels = survey.levels;
    second.before_mean = first.levels;
    second.least_share = 1 / sqrtf((float)window->frames.batch);
    visum_run_denoise(call, &second);
}

static void denoise_temporal(visum_call *call)
{
    const visum_denoise_temporal_options *options = call->options;
    const size_t mark = visum_scratch_mark(call);
    for (int64_t i = 0; i < call->out->batch && call->status >= 0;
         i = visum_next_part(call, i, 1, call->out->batch)) {
        const frame_window window = window_for(call, options->frames, options->index, i);
        denoise_frame(call, &window, options->sigma);
        visum_scratch_rewind(call, mark);
    }
}

static visum_status plan(const visum_op_def *op, const visum_image *const *inputs,
                         const void *given, visum_image *outputs)
{
    const visum_denoise_temporal_options *options = given;
    (void)op;
    return plan_temporal(inputs[0], options->frames, options->index, outputs);
}

static const visum_option denoise_temporal_options[] = {
    TEMPORAL_OPTIONS(visum_denoise_temporal_options),
    SIGMA_OPTION(visum_denoise_temporal_options),
};

static const visum_bench_case bench[] = {
    {"gray, the middle of 5", VISUM_U8, 1920, 1080, 1, 5, .options = "index=2 sigma=15"},
    {"3 channels, the middle of 5", VISUM_U8, 1920, 1080, 3, 5, .options = "index=2 sigma=15"},
    {0},
};

const visum_op_def visum_op_def_denoise_temporal = {
    .info = {VISUM_OP_INFO(denoise_temporal, 1, 1),
             .summary = "Removes noise from a video, with the help of neighbouring frames",
             .details = "The batch is the frames. It gains most where the picture stands still, "
                        "and leaves no ghosts behind what moves or across cuts. Later releases may "
                        "give other bytes."},
    .inputs = {{.name = "src",
                .help = "the frames: gray or RGB, with or without alpha",
                .types = VISUM_TYPES_PHOTO,
                .min_channels = 1,
                .max_channels = 4}},
    .outputs = {{.name = "dst", .help = "the frames without their noise"}},
    .options = denoise_temporal_options,
    .plan = plan,
    .reference = denoise_temporal,
    .cpu = denoise_temporal,
    .gpu = denoise_temporal,
    .trials =
        (const char *const[]){"frames=3|5 index=-1..0", "frames=3|5 index=0 sigma=0..80", NULL},
    .bench = bench,
    .suit = suit_frames,
};

VISUM_DEFINE_FUNCTIONS(denoise_temporal)
