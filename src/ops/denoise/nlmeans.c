/* Non-local means: the descriptor, the plan of a pass, and the CPU driver. */
#include <inttypes.h>
#include <math.h>

#include "ops/denoise/nlmeans_host.h"

static int32_t side(int32_t radius)
{
    return 2 * radius + 1;
}

/* The table falls, so it may end at its first zero. */
static int32_t find_last_index(const nlmeans_pass *pass, int32_t largest_index)
{
    int32_t low = 0, high = largest_index;
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (nlmeans_table_entry(pass, middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void plan_integers(nlmeans_pass *pass, float h)
{
    const int64_t area = (int64_t)side(pass->patch_radius) * side(pass->patch_radius);
    const int64_t candidates =
        (int64_t)side(pass->search_radius) * side(pass->search_radius) * (pass->other_frames + 1);
    const int64_t top = pass->type == VISUM_U8 ? UINT8_MAX : UINT16_MAX;
    const int64_t largest_sum = pass->type == VISUM_U8 ? INT32_MAX : INT64_MAX;
    while ((int64_t)1 << pass->shift < area)
        pass->shift++;
    pass->unit_weight = (int32_t)visum_min(largest_sum / (candidates * top), INT32_MAX);
    pass->mean_per_index = (double)((int64_t)1 << pass->shift) / (double)area;
    pass->strength = h * h * (float)pass->channels;
    const int64_t largest_distance = area * pass->channels * (pass->l1 ? top : top * top);
    pass->last_index = find_last_index(pass, (int32_t)(largest_distance >> pass->shift));
}

static void plan_floats(nlmeans_pass *pass, double h)
{
    const int exponent = pass->type == VISUM_F32 && h > 0 ? visum_clamp32(ilogb(h), -126, 126) : 0;
    const double scaled = ldexp(h, -exponent), area = pow(side(pass->patch_radius), 2);
    const double per_mean = M_LOG2E / (scaled * scaled * pass->channels);
    pass->prescale = ldexpf(1, -exponent);
    pass->exponent_scale = (float)fmin((pass->l1 ? sqrt(per_mean) : per_mean) / area, FLT_MAX);
}

static double strength_of(const visum_nlmeans_options *options, int64_t channel)
{
    return options->h_channels.count ? options->h_channels.values[channel] : options->h;
}

static void run_pass(visum_call *call, nlmeans_pass *pass)
{
    if (call->gpu)
        visum_nlmeans_run_gpu(call, pass);
    else if (call->stream->device.level == VISUM_CPU_REFERENCE)
        visum_nlmeans_run_reference(call, pass);
    else
        visum_nlmeans_run_cpu(call, pass);
}

void visum_nlmeans_filter_window(visum_call *call, const frame_window *window,
                                 const visum_nlmeans_options *options)
{
    const visum_image *src = &window->src;
    const bool l1 = options->norm == VISUM_NORM_L1;
    const nlmeans_pass shared = {.src = visum_view_of(src),
                                 .dst = visum_view_of(&window->dst),
                                 .type = src->type,
                                 .channels = (int32_t)src->channels,
                                 .patch_radius = options->patch / 2,
                                 .search_radius = options->search / 2,
                                 .border = options->border,
                                 .l1 = l1,
                                 .in_floats =
                                     src->type != VISUM_U8 && !(src->type == VISUM_U16 && l1),
                                 .frames = visum_view_of(&window->frames),
                                 .own_frame = window->own,
                                 .other_frames = (int32_t)visum_max(window->frames.batch - 1, 0)};
    uint32_t done = 0;
    for (int first = 0; first < shared.channels; first++) {
        if (done >> first & 1)
            continue;
        const double h = strength_of(options, first);
        nlmeans_pass pass = shared;
        for (int c = first; c < shared.channels; c++)
            pass.written_channels |= (uint32_t)(strength_of(options, c) == h) << c;
        done |= pass.written_channels;
        if (pass.in_floats)
            plan_floats(&pass, h);
        else
            plan_integers(&pass, (float)h);
        const size_t mark = visum_scratch_mark(call);
        run_pass(call, &pass);
        visum_scratch_rewind(call, mark);
    }
}

void visum_nlmeans_filter(visum_call *call, const visum_image *src, const visum_image *dst,
                          const visum_nlmeans_options *options)
{
    visum_nlmeans_filter_window(call, &(frame_window){.src = *src, .dst = *dst}, options);
}

void visum_nlmeans_make_host_table(visum_call *call, nlmeans_pass *pass)
{
    if (pass->in_floats)
        return;
    pass->table = visum_scratch(call, (pass->last_index + 1) * (int64_t)sizeof(int32_t));
    for (int32_t i = 0; i <= pass->last_index && visum_call_live(call); i++)
        pass->table[i] = nlmeans_table_entry(pass, i);
}

/* A tile repeats some work along its edges, so it is as large as the caches and the threads allow.
 */
static void choose_tiles(nlmeans_tiling *tiling, const visum_view *image, int workers)
{
    enum { WIDEST = 128, TALLEST = 128, SHORTEST = 16, TILES_PER_WORKER = 4 };
    tiling->tiles_across = visum_div_up(image->width, WIDEST);
    tiling->width = (int32_t)visum_round_up(visum_div_up(image->width, tiling->tiles_across),
                                            NLMEANS_WIDEST_VECTOR);
    tiling->tiles_across = visum_div_up(image->width, tiling->width);
    const int64_t wanted = workers == 1 ? 1 : (int64_t)workers * TILES_PER_WORKER;
    const int64_t down =
        visum_clamp(visum_div_up(wanted, tiling->tiles_across * image->batch),
                    visum_div_up(image->height, TALLEST), visum_div_up(image->height, SHORTEST));
    tiling->height = (int32_t)visum_div_up(image->height, down);
    tiling->tiles_down = visum_div_up(image->height, tiling->height);
}

static void lay_out_worker(nlmeans_tiling *tiling, const nlmeans_pass *pass)
{
    /* Whole vectors run past the end of what a line needs. */
    const int64_t margin = pass->search_radius + pass->patch_radius;
    const int64_t slack = (int64_t)2 * NLMEANS_WIDEST_VECTOR;
    tiling->pitch = visum_round_up(tiling->width + 2 * margin + slack, NLMEANS_WIDEST_VECTOR);
    tiling->plane_size = tiling->pitch * (tiling->height + 2 * margin);
    tiling->line_size =
        visum_round_up(tiling->width + margin + pass->patch_radius, NLMEANS_WIDEST_VECTOR);
    const int64_t lines = tiling->line_size * (side(pass->search_radius) + 1) +
                          (int64_t)NLMEANS_BUNCH * NLMEANS_WIDEST_VECTOR;
    const int64_t lanes_per_sum = pass->type == VISUM_U16 && !pass->in_floats ? 2 : 1;
    tiling->columns = tiling->plane_size * pass->channels * (pass->other_frames ? 2 : 1);
    tiling->weights = tiling->columns + lines;
    tiling->totals = tiling->weights + lines;
    tiling->worker_size =
        tiling->totals + lanes_per_sum * (pass->channels + 1) * tiling->width * tiling->height;
}

void visum_nlmeans_run_cpu(visum_call *call, nlmeans_pass *pass)
{
    visum_nlmeans_make_host_table(call, pass);
    nlmeans_tiling tiling = {.pass = pass};
    if (visum_call_live(call))
        visum_nlmeans_fit_curve_for(call)(&tiling.curve, pass);
    choose_tiles(&tiling, &pass->src, call->workers);
    lay_out_worker(&tiling, pass);
    const int64_t tiles = tiling.tiles_across * tiling.tiles_down * pass->src.batch;
    tiling.memory = visum_scratch(call, visum_workers(call, tiles) * tiling.worker_size *
                                            (int64_t)sizeof(int32_t));
    visum_parallel(call, tiles, visum_nlmeans_tile_for(call), &tiling);
}

static void nlmeans(visum_call *call)
{
    visum_nlmeans_filter(call, call->in, call->out, call->options);
}

visum_status visum_nlmeans_check_strengths(const visum_image *src, const visum_list *h_channels)
{
    const int64_t count = h_channels->count;
    if (count && count != src->channels)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "h_channels has %" PRId64
                          " values; it must have one for each of the %" PRId64 " channels of src",
                          count, src->channels);
    return VISUM_OK;
}

static visum_status check(const visum_image *const *inputs, const void *options)
{
    return visum_nlmeans_check_strengths(inputs[0],
                                         &((const visum_nlmeans_options *)options)->h_channels);
}

static int64_t reach(const void *options)
{
    const visum_nlmeans_options *windows = options;
    return windows->patch / 2 + windows->search / 2;
}

static const visum_option option_table[] = {
    NLMEANS_WINDOW_OPTIONS(visum_nlmeans_options),
    NLMEANS_STRENGTH_OPTIONS(visum_nlmeans_options),
};

static const char *const trials[] = {
    "patch=3 search=1..7 h=0..30 norm=l2",
    "patch=5 search=2..5 h=3..30 norm=l2",
    "patch=7 search=2..5 h=3..30 norm=l2",
    "patch=1..9 search=1..3 h=0..3000",
    "patch=1..3 search=3 h_channels=0..40",
    "patch=1 search=9..13 h=0..0.5",
    NULL,
};

static const visum_bench_case bench[] = {
    {"gray", VISUM_U8, 1920, 1080, 1, 1, .options = "h=10", .gpu_target = 500, .cpu_target = 4},
    {"3 channels", VISUM_U8, 1920, 1080, 3, 1, .options = "h=10", .cpu_target = 4},
    {"gray, 64 small", VISUM_U8, 160, 120, 1, 64, .options = "h=10", .cpu_target = 4},
    {"gray, f32", VISUM_F32, 1920, 1080, 1, 1, .options = "h=0.04"},
    {0},
};

const visum_op_def visum_op_def_nlmeans = {
    .info = {.name = "nlmeans",
             .summary = "Non-local means, with OpenCV's result",
             .details =
                 "Each pixel becomes an average of those nearby whose surroundings look like "
                 "its own. For u8, and for u16 with the L1 norm, the bytes are those of "
                 "OpenCV's fastNlMeansDenoising on the CPU. For the best picture with "
                 "nothing to tune, use denoise.",
             .input_count = 1,
             .output_count = 1,
             .option_count = VISUM_COUNT(option_table),
             .options_size = sizeof(visum_nlmeans_options)},
    .inputs = {{.name = "src",
                .help = "the noisy image",
                .types = VISUM_TYPES_PHOTO,
                .min_channels = 1,
                .max_channels = NLMEANS_MAX_CHANNELS}},
    .outputs = {{.name = "dst", .help = "the denoised image"}},
    .options = option_table,
    .check = check,
    .reach = reach,
    .reference = nlmeans,
    .cpu = nlmeans,
    .gpu = nlmeans,
    .trials = trials,
    .bench = bench,
};

VISUM_DEFINE_FUNCTIONS(nlmeans)
