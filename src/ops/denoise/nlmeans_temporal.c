/* Non-local means whose candidates come from the neighbouring frames too. */
#include "ops/denoise/nlmeans_host.h"

/* With more, the greatest weight would have too few steps in 32 bits. */
enum { MOST_CANDIDATES = 255 * 255 };

static void filter_frames(visum_call *call)
{
    const visum_nlmeans_temporal_options *given = call->options;
    const visum_nlmeans_options options = {.patch = given->patch,
                                           .search = given->search,
                                           .border = given->border,
                                           .norm = given->norm,
                                           .h = given->h,
                                           .h_channels = given->h_channels};
    for (int64_t i = 0; i < call->out->batch && call->status >= 0;
         i = visum_next_part(call, i, 1, call->out->batch)) {
        const frame_window window = window_for(call, given->frames, given->index, i);
        visum_nlmeans_filter_window(call, &window, &options);
    }
}

static visum_status plan(const visum_op_def *op, const visum_image *const *inputs,
                         const void *given, visum_image *outputs)
{
    const visum_nlmeans_temporal_options *options = given;
    (void)op;
    VISUM_TRY(visum_nlmeans_check_strengths(inputs[0], &options->h_channels));
    if (inputs[0]->type == VISUM_U16 && options->norm != VISUM_NORM_L1)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "src is u16, for which norm must be l1");
    const int64_t side = options->search | 1;
    if (options->frames * side * side > MOST_CANDIDATES)
        return VISUM_FAIL(VISUM_ERROR_LIMIT,
                          "%d frames with a search of %d give more candidates than the limit of %d",
                          options->frames, options->search, MOST_CANDIDATES);
    return plan_temporal(inputs[0], options->frames, options->index, outputs);
}

static int64_t reach(const void *given)
{
    const visum_nlmeans_temporal_options *options = given;
    return options->patch / 2 + options->search / 2;
}

static void suit(int index, const void *options, visum_image *shape)
{
    if (((const visum_nlmeans_temporal_options *)options)->norm != VISUM_NORM_L1)
        shape->type = VISUM_U8;
    suit_frames(index, options, shape);
}

static const visum_option nlmeans_temporal_options[] = {
    TEMPORAL_OPTIONS(visum_nlmeans_temporal_options),
    NLMEANS_WINDOW_OPTIONS(visum_nlmeans_temporal_options),
    NLMEANS_STRENGTH_OPTIONS(visum_nlmeans_temporal_options),
};

static const char *const trials[] = {
    "frames=3|5 index=-1..0 patch=7 search=2..4 h=3..30 norm=l2",
    "frames=1|3 patch=1..5 search=1..5 h=0..3000 norm=l1",
    "frames=3 index=0 patch=1..3 search=3 h_channels=0..40",
    NULL,
};

static const visum_bench_case bench[] = {
    {"gray, the middle of 5", VISUM_U8, 1920, 1080, 1, 5, .options = "h=10 index=2",
     .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_nlmeans_temporal = {
    .info = {VISUM_OP_INFO(nlmeans_temporal, 1, 1),
             .summary = "Non-local means across the frames of a video",
             .details = "The batch is the frames. Where a frame has all its neighbours, the bytes "
                        "are those of OpenCV's fastNlMeansDenoisingMulti."},
    .inputs = {{.name = "src",
                .help = "the noisy frames",
                .types = 1 << VISUM_U8 | 1 << VISUM_U16,
                .min_channels = 1,
                .max_channels = NLMEANS_MAX_CHANNELS}},
    .outputs = {{.name = "dst", .help = "the denoised frames"}},
    .options = nlmeans_temporal_options,
    .plan = plan,
    .reach = reach,
    .reference = filter_frames,
    .cpu = filter_frames,
    .gpu = filter_frames,
    .trials = trials,
    .bench = bench,
    .suit = suit,
};

VISUM_DEFINE_FUNCTIONS(nlmeans_temporal)
