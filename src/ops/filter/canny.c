#include <string.h>

#include "ops/filter/canny_cpu.h"

extern const visum_module visum_module_canny;

enum { BAND_PIXELS = 1 << 17 };

/* OpenCV divides the gradient of the largest window by this, to fit 16 bits. */
static double gradient_scale(const visum_call *call)
{
    return ((const visum_canny_options *)call->options)->window == 7 && call->in[0].type == VISUM_U8
               ? 1.0 / 16
               : 1;
}

/* The greatest strength that is not above a threshold. */
static int32_t strength_of(const visum_call *call, double threshold)
{
    const bool squares = ((const visum_canny_options *)call->options)->norm == VISUM_NORM_L2;
    threshold *= gradient_scale(call);
    threshold = squares ? threshold * threshold : threshold;
    if (call->in[0].type == VISUM_U8)
        return (int32_t)fmin(threshold, INT32_MAX);
    const float near = (float)fmin(fabs(threshold), FLT_MAX);
    return (int32_t)visum_float_bits(near) - (near > threshold);
}

static visum_view take_derivative(visum_call *call, bool down)
{
    const visum_canny_options *options = call->options;
    const visum_image *src = &call->in[0];
    const visum_image result =
        visum_scratch_image(call, src->type == VISUM_U8 ? VISUM_S16 : VISUM_F32, src->width,
                            src->height, src->channels, src->batch);
    const visum_sobel_options sobel = {.border = options->border,
                                       .dx = !down,
                                       .dy = down,
                                       .window = options->window,
                                       .scale = gradient_scale(call),
                                       .value = options->value};
    visum_run_within(call, &visum_op_def_sobel, src, &result, &sobel);
    return visum_view_of(&result);
}

static canny_rule make_rule(visum_call *call, bool may_skip_gradient)
{
    const visum_canny_options *options = call->options;
    canny_rule rule = {visum_window_frame(call, (visum_size){3, 3}, middle_anchor, options->border,
                                          options->value),
                       .squares = options->norm == VISUM_NORM_L2,
                       .low = strength_of(call, fmin(options->low, options->high)),
                       .high = strength_of(call, fmax(options->low, options->high))};
    if (!may_skip_gradient || call->in[0].type != VISUM_U8 || options->window != 3) {
        rule.dx = take_derivative(call, false);
        rule.dy = take_derivative(call, true);
    }
    return rule;
}

/* The reference works on one image with a ring around it, `pitch` pixels wide. */

static void find_each_slope(slope *slopes, int64_t pitch, const canny_rule *rule, int64_t image)
{
    const window_frame *frame = &rule->frame;
    for (int64_t y = 0; y < frame->src.height; y++)
        for (int64_t i = 0; i < frame->src.width * frame->channels; i++) {
            slope *own = &slopes[(y + 1) * pitch + i / frame->channels + 1];
            *own = steeper(*own, slope_of_gradient(visum_row(&rule->dx, image, y),
                                                   visum_row(&rule->dy, image, y), i,
                                                   frame->type == VISUM_U8, rule->squares));
        }
}

static bool is_crest_above(const slope *slopes, int64_t pitch, int64_t at, int32_t threshold)
{
    const int64_t offset = offset_before(slopes[at].direction, pitch);
    return slopes[at].strength > threshold &&
           is_crest(slopes[at], slopes[at + offset].strength, slopes[at - offset].strength);
}

static void canny_reference(visum_call *call)
{
    const canny_rule rule = make_rule(call, false);
    const visum_view *dst = &rule.frame.dst;
    const int64_t pitch = dst->width + 2, count = pitch * (dst->height + 2);
    slope *slopes = visum_scratch(call, count * (int64_t)sizeof *slopes);
    int64_t *stack = visum_scratch(call, count * (int64_t)sizeof *stack);
    uint8_t *edges = visum_scratch(call, count);
    for (int64_t image = 0; image < dst->batch && visum_call_live(call); image++) {
        int64_t depth = 0;
        memset(slopes, 0, (size_t)count * sizeof *slopes);
        find_each_slope(slopes, pitch, &rule, image);
        for (int64_t at = 0; at < count; at++) {
            edges[at] = is_crest_above(slopes, pitch, at, rule.high) ? 255 : 0;
            if (edges[at])
                stack[depth++] = at;
        }
        while (depth)
            for (int64_t n = 0, from = stack[--depth]; n < 9; n++) {
                const int64_t at = from + (n / 3 - 1) * pitch + n % 3 - 1;
                if (!edges[at] && is_crest_above(slopes, pitch, at, rule.low)) {
                    edges[at] = 255;
                    stack[depth++] = at;
                }
            }
        for (int64_t y = 0; y < dst->height; y++)
            memcpy(visum_row(dst, image, y), edges + (y + 1) * pitch + 1, (size_t)dst->width);
    }
}

/* One image's maps, and a list of the words whose strong bits have yet to spread. */
typedef struct spreading {
    const uint64_t *weak;
    uint64_t *strong;
    uint32_t *next, head;
} spreading;

enum { LIST_END = 1 /* a word of the ring */ };

static inline void reach_word(spreading *maps, int64_t word, uint64_t touched)
{
    const uint64_t gained = touched & maps->weak[word] & ~maps->strong[word];
    if (!gained)
        return;
    maps->strong[word] |= gained;
    if (!maps->next[word]) {
        maps->next[word] = maps->head;
        maps->head = (uint32_t)word;
    }
}

static inline void spread_from(spreading *maps, int64_t word, int64_t pitch)
{
    uint64_t bits = 0, around = maps->strong[word];
    while (bits != (around & maps->weak[word])) {
        bits = around & maps->weak[word];
        around = bits | bits << 1 | bits >> 1;
    }
    maps->strong[word] = bits;
    reach_word(maps, word - pitch, around);
    reach_word(maps, word + pitch, around);
    for (int64_t row = word - pitch; (bits & 1 || bits >> 63) && row <= word + pitch;
         row += pitch) {
        reach_word(maps, row - 1, bits << 63);
        reach_word(maps, row + 1, bits >> 63);
    }
}

/* Words that the scan has yet to reach count as listed. */
static void spread_image(const void *context, int64_t image, int worker)
{
    const canny_work *work = context;
    const int64_t words = work->image_words;
    spreading maps = {work->weak + image * words, work->strong + image * words,
                      work->next + worker * words, LIST_END};
    memset(maps.next, 1, (size_t)words * sizeof *maps.next);
    for (int64_t word = 0; word < words; word++) {
        maps.next[word] = 0;
        if (maps.strong[word])
            spread_from(&maps, word, work->pitch);
        while (maps.head != LIST_END) {
            const uint32_t listed = maps.head;
            maps.head = maps.next[listed];
            maps.next[listed] = 0;
            spread_from(&maps, listed, work->pitch);
        }
    }
}

static void canny_cpu(visum_call *call)
{
    canny_work work = {make_rule(call, true)};
    const visum_view *src = &work.rule.frame.src;
    work.pitch = visum_div_up(src->width, 64) + 2;
    work.image_words = work.pitch * (src->height + 2);
    work.band_rows = visum_max(visum_div_up(BAND_PIXELS, src->width), 16);
    work.bands = visum_div_up(src->height, work.band_rows);
    work.buffer_bytes = visum_round_up(4 * ((src->width + 2) * work.rule.frame.channels + 96), 64);
    const int64_t jobs = work.bands * src->batch, map_words = work.image_words * src->batch;
    work.weak = visum_scratch(call, 8 * map_words);
    work.strong = visum_scratch(call, 8 * map_words);
    work.next = visum_scratch(call, 4 * work.image_words * visum_workers(call, src->batch));
    work.memory =
        visum_scratch(call, work.buffer_bytes * CANNY_BUFFERS * visum_workers(call, jobs));
    if (!visum_call_live(call))
        return;
    memset(work.weak, 0, (size_t)map_words * 8);
    memset(work.strong, 0, (size_t)map_words * 8);
    visum_parallel(call, jobs, visum_canny_crests_for(call), &work);
    visum_parallel(call, src->batch, spread_image, &work);
    visum_parallel(call, jobs, visum_canny_write_for(call), &work);
}

static void canny_gpu(visum_call *call)
{
    canny_args args = {make_rule(call, true)};
    const visum_view *src = &args.rule.frame.src;
    const int64_t tiles = visum_plan_grid(&args.grid, src->width + (int64_t)2 * CANNY_SIDE,
                                          src->height + (int64_t)2 * CANNY_SIDE,
                                          (visum_size){CANNY_SIDE, CANNY_SIDE}, src->batch);
    const int64_t writers = visum_plan_grid(&args.write_grid, src->width, src->height,
                                            (visum_size){512, CANNY_SIDE}, src->batch);
    args.tiles = (uint32_t)tiles;
    args.weak = visum_scratch(call, 4 * tiles * CANNY_SIDE);
    args.strong = visum_scratch(call, 4 * tiles * CANNY_SIDE);
    args.listed = visum_scratch(call, 4 * tiles);
    args.next = visum_scratch(call, 4 * tiles);
    visum_launch(
        call, &visum_module_canny, "canny_crests",
        (visum_grid){tiles, CANNY_THREADS, (int64_t)5 * (CANNY_SIDE + 2) * (CANNY_SIDE + 2)},
        &args);
    visum_launch(call, &visum_module_canny, "canny_spread",
                 (visum_grid){visum_div_up(tiles, CANNY_THREADS / 32), CANNY_THREADS, 0}, &args);
    visum_launch(call, &visum_module_canny, "canny_write", (visum_grid){writers, CANNY_THREADS, 0},
                 &args);
}

static visum_status check_canny(const visum_image *const *inputs, const void *options)
{
    if ((inputs[0]->width / 64 + 3) * (inputs[0]->height + 2) > UINT32_MAX)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "src is %s; an image may have about 2^38 pixels",
                          visum_describe_shape(inputs[0]).text);
    return visum_check_odd(((const visum_canny_options *)options)->window, "size");
}

static void canny_shapes(const visum_image *const *inputs, const void *options,
                         visum_image *outputs)
{
    (void)options;
    *outputs =
        visum_dense_image(VISUM_U8, inputs[0]->width, inputs[0]->height, 1, inputs[0]->batch);
}

static const visum_option canny_options[] = {
    BORDER_OPTION(canny, VISUM_BORDER_REPLICATE),
    {"size", "the side of the window of Sobel's derivatives, which is odd", VISUM_OPTION_INT,
     offsetof(visum_canny_options, window), 3, 3, 7},
    {"norm", "of the gradient", VISUM_OPTION_CHOICE, offsetof(visum_canny_options, norm),
     VISUM_NORM_L1, .choices = visum_norm_names},
    {"low", "an edge goes on while the gradient is above this", VISUM_OPTION_REAL,
     offsetof(visum_canny_options, low), 50, 0, FLT_MAX, .position = 1},
    {"high", "an edge starts where it is above this", VISUM_OPTION_REAL,
     offsetof(visum_canny_options, high), 150, 0, FLT_MAX, .position = 2},
    VALUE_OPTION(canny),
};

static const visum_bench_case canny_bench[] = {
    {"50/150", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 110, .cpu_target = 1},
    {"50/150, 3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_canny = {
    .info = {VISUM_OP_INFO(canny, 1, 1), .summary = "Finds edges by Canny's method",
             .details = "The thresholds are in the units of sobel's results. Each pixel counts "
                        "with the channel whose gradient "
                        "is steepest there. On u8 the edges are OpenCV's."},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_SAMPLE}},
    .outputs = {{.name = "dst", .help = "255 on edges, and 0 elsewhere", .mixes_channels = 1}},
    .options = canny_options,
    .check = check_canny,
    .shapes = canny_shapes,
    .reference = canny_reference,
    .cpu = canny_cpu,
    .gpu = canny_gpu,
    .trials =
        (const char *const[]){"low=0..40 high=60..300 value=0..255", "low=0|20..60 high=150..400",
                              "size=5|7 low=0..900 high=0..9000", NULL},
    .bench = canny_bench,
};

VISUM_DEFINE_FUNCTIONS(canny)
