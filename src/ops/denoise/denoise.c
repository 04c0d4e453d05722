#include <float.h>
#include <stddef.h>

#include <visum/denoise.h>

#include "core/op.h"
#include "ops/denoise/denoise_host.h"

extern const visum_module visum_module_denoise;

denoise_args visum_plan_denoise(visum_call *call, const visum_image *src, const visum_image *dst,
                                const visum_denoise_options *options)
{
    const double sigma = options->sigma;
    noise_args survey = visum_plan_noise(call, src);
    if (options->range.count) {
        survey.is_part = true;
        survey.is_gray = options->gray;
        survey.min = (float)options->range.values[0] + 0.0F;
        survey.max = (float)options->range.values[1] + 0.0F;
    }
    visum_measure_noise(call, &survey);
    denoise_args args = {.src = survey.src,
                         .levels = survey.levels,
                         .dst = visum_view_of(dst),
                         .sigma = sigma < 0 ? -1 : (float)sigma};
    const int64_t samples = src->width * src->height * args.src.planes * src->batch;
    args.guide = visum_scratch(call, samples * (int64_t)sizeof *args.guide);
    args.noise = visum_scratch(call, samples * (int64_t)sizeof *args.noise);
    return args;
}

static void run_on_cpu(visum_call *call, const denoise_args *args)
{
    visum_parallel(call, count_tiles(args, CPU_GUIDE_WIDTH, CPU_GUIDE_HEIGHT),
                   visum_denoise_guide_for(call), args);
    visum_parallel(call, count_tiles(args, WIENER_WIDTH, CPU_WIENER_HEIGHT),
                   visum_denoise_wiener_for(call), args);
    visum_parallel(call, visum_div_up(args->dst.height * args->dst.batch, CPU_FINISH_ROWS),
                   visum_denoise_finish_for(call), args);
}

static void run_on_gpu(visum_call *call, const denoise_args *args)
{
    const visum_grid guide = {count_tiles(args, GPU_GUIDE_WIDTH, GPU_GUIDE_HEIGHT),
                              32 * GPU_GUIDE_WARPS, sizeof(gpu_guide_window)};
    const visum_grid wiener = {count_tiles(args, WIENER_WIDTH, GPU_WIENER_HEIGHT), WIENER_COLUMNS,
                               sizeof(wiener_row)};
    const visum_grid finish = {args->dst.height * args->dst.batch, GPU_FINISH_THREADS, 0};
    visum_launch(call, &visum_module_denoise, "denoise_guide", guide, args);
    visum_launch(call, &visum_module_denoise, "denoise_wiener", wiener, args);
    visum_launch(call, &visum_module_denoise, "denoise_finish_rows", finish, args);
}

void visum_run_denoise(visum_call *call, const denoise_args *args)
{
    if (call->gpu)
        run_on_gpu(call, args);
    else if (call->stream->device.level != VISUM_CPU_REFERENCE)
        run_on_cpu(call, args);
    else if (visum_call_live(call))
        visum_denoise_reference(args);
}

static void denoise(visum_call *call)
{
    const denoise_args args = visum_plan_denoise(call, call->in, call->out, call->options);
    visum_run_denoise(call, &args);
}

static visum_status check(const visum_image *const *inputs, const void *given)
{
    const visum_denoise_options *options = given;
    const visum_list *range = &options->range;
    (void)inputs;
    if (range->count && (range->count != 2 || range->values[0] > range->values[1]))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "range must be two numbers, the lesser first");
    if (options->gray && !range->count)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "gray is for a part of a photo, and needs a range");
    return VISUM_OK;
}

/* The guide's, and that of a block of 8 which is rounded to pairs of rows. */
static int64_t reach(const void *given)
{
    const visum_denoise_options *options = given;
    return options->sigma >= 0 && options->range.count ? GUIDE_REACH_X + 8 : -1;
}

static const visum_option denoise_options[] = {
    SIGMA_OPTION(visum_denoise_options),
    {"range", "for a part of a photo: the least and the greatest sample of the whole",
     VISUM_OPTION_LIST, offsetof(visum_denoise_options, range), .min = -MEASUREMENT_LIMIT,
     .max = MEASUREMENT_LIMIT},
    {"gray", "with a range: the three colours are equal in the whole photo", VISUM_OPTION_SWITCH,
     offsetof(visum_denoise_options, gray), .max = 1},
};

static const char *const denoise_trials[] = {"sigma=-1 gray=0", "sigma=0..80 gray=0",
                                             "sigma=0..80 range=0,200..255", NULL};

static const visum_bench_case denoise_bench[] = {
    {"3 channels", VISUM_U8, 1920, 1080, 3, 1, .gpu_target = 3000, .cpu_target = 1},
    {"gray", VISUM_U8, 1920, 1080, 1, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_denoise = {
    .info = {.name = "denoise",
             .summary = "Removes noise from a photo",
             .details = "It estimates the noise unless sigma is given, keeps alpha, and leaves a "
                        "clean photo alone. Its contract is the best result that we can give, so "
                        "later releases may give other bytes.",
             .input_count = 1,
             .output_count = 1,
             .option_count = VISUM_COUNT(denoise_options),
             .options_size = sizeof(visum_denoise_options)},
    .inputs = {{.name = "src",
                .help = "the photo: gray or RGB, with or without alpha",
                .types = VISUM_TYPES_PHOTO,
                .min_channels = 1,
                .max_channels = 4}},
    .outputs = {{.name = "dst", .help = "the photo without its noise"}},
    .options = denoise_options,
    .check = check,
    .reach = reach,
    .reference = denoise,
    .cpu = denoise,
    .gpu = denoise,
    .trials = denoise_trials,
    .bench = denoise_bench,
};

VISUM_DEFINE_FUNCTIONS(denoise)
