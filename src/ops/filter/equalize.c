/* equalize_hist and clahe. */
#include <string.h>

#include "core/move.h"
#include "ops/filter/equalize_cpu.h"

extern const visum_module visum_module_tone, visum_module_tone_look_up, visum_module_tone_blend;

enum {
    MAX_TILES = 256,
    MAX_BINS = 1 << 26 /* of an image */,
    BINS_AT_ONCE = 1 << 22,
    PART_PIXELS = 1 << 15
};

static equalize_args args_of(const visum_call *call)
{
    const visum_clahe_options *options = call->op == &visum_op_def_clahe ? call->options : NULL;
    const visum_image *src = &call->in[0];
    const visum_size tiles = options ? options->tiles : (visum_size){1, 1};
    /* If either side does not divide, OpenCV extends both. */
    const bool extends = src->width % tiles.width || src->height % tiles.height;
    equalize_args args = {visum_view_of(src),
                          visum_view_of(&call->out[0]),
                          src->type,
                          (int32_t)visum_table_entries(src->type),
                          tiles.width,
                          tiles.height,
                          src->width / tiles.width + extends,
                          src->height / tiles.height + extends,
                          .is_adaptive = options != NULL};
    const double area = (double)(args.tile_width * args.tile_height);
    args.per_width = 1 / (float)args.tile_width;
    args.per_height = 1 / (float)args.tile_height;
    args.limit = (int64_t)(options && options->clip_limit > 0
                               ? fmax(fmin(options->clip_limit * area / args.bins, area), 1)
                               : area);
    return args;
}

static int64_t count_tiles(const equalize_args *args)
{
    return args->src.batch * args->across * args->down;
}

static void make_table(const void *context, int64_t tile, int worker)
{
    const equalize_args own = *(const equalize_args *)context,
                        *args = &own; /* no store changes it */
    const int64_t *counts = (const int64_t *)args->counts + tile * args->bins;
    count_summary summary = {0, 0};
    (void)worker;
    for (int32_t bin = 0; bin < args->bins; bin++) {
        summary.excess += visum_max(counts[bin] - args->limit, 0);
        summary.first = summary.first ? summary.first : counts[bin];
    }
    for (int64_t bin = 0, sum = 0; bin < args->bins; bin++) {
        sum += visum_min(counts[bin], args->limit);
        visum_write_sample(args->tables, tile * args->bins + bin, args->type,
                           table_entry(args, summary, (int32_t)bin, sum));
    }
}

static void equalize_reference(visum_call *call, const equalize_args *args)
{
    const int64_t width = args->tile_width * args->across, height = args->tile_height * args->down;
    for (int64_t row = 0; row < args->src.batch * height; row++)
        for (int64_t x = 0; x < width; x++)
            args->counts[(row / args->tile_height * args->across + x / args->tile_width) *
                             args->bins +
                         visum_read_bits(visum_row(&args->src, row / height,
                                                   reflect(row % height, args->src.height)),
                                         reflect(x, args->src.width), args->type)]++;
    visum_parallel(call, count_tiles(args), make_table, args);
    for (int64_t row = 0; row < args->src.batch * args->src.height; row++) {
        const int64_t image = row / args->src.height, y = row % args->src.height;
        const blend down = find_blend(y, args->per_height, args->down);
        const uint8_t *upper = tables_of_row(args, image, down.first),
                      *lower = tables_of_row(args, image, down.second);
        for (int64_t x = 0; x < args->src.width; x++) {
            const uint32_t value = visum_read_bits(visum_row(&args->src, image, y), x, args->type);
            visum_write_sample(visum_row(&args->dst, image, y), x, args->type,
                               args->is_adaptive
                                   ? blend_entries(upper, lower,
                                                   find_blend(x, args->per_width, args->across),
                                                   down.share, value, args->type)
                                   : visum_read_sample(upper, value, args->type));
        }
    }
}

static void blend_on_cpu(visum_call *call, const equalize_args *args)
{
    const int64_t columns = visum_round_up(args->src.width, 16),
                  jobs = visum_div_up(args->src.height, BLEND_ROWS) * args->src.batch;
    int32_t *firsts = visum_scratch(call, 4 * columns), *seconds = visum_scratch(call, 4 * columns);
    float *shares = visum_scratch(call, 4 * columns);
    const blend_work work = {
        args, firsts, seconds, shares,
        visum_scratch(call, (int64_t)2048 * args->across * visum_workers(call, jobs))};
    for (int64_t x = 0; x < columns && visum_call_live(call); x++) {
        const blend across = find_blend(x, args->per_width, args->across);
        firsts[x] = across.first * args->bins;
        seconds[x] = across.second * args->bins;
        shares[x] = across.share;
    }
    visum_parallel(call, jobs, visum_equalize_blend_for(call), &work);
}

static void look_up_on_cpu(visum_call *call, const equalize_args *args)
{
    for (int64_t i = 0; i < args->src.batch && visum_call_live(call); i++) {
        visum_image src[3] = {call->in[0], visum_image_wrap((void *)tables_of_row(args, i, 0),
                                                            args->type, args->bins, 1, 1, 0)};
        visum_image dst = call->out[0];
        src[0].data = visum_row(&args->src, i, 0);
        dst.data = visum_row(&args->dst, i, 0);
        src[0].batch = dst.batch = 1;
        visum_run_within(call, &visum_op_def_lut, src, &dst, NULL);
    }
}

static void equalize_on_cpu(visum_call *call, equalize_args *args)
{
    const bool is_reference = call->stream->device.level == VISUM_CPU_REFERENCE;
    args->counts = visum_scratch(call, 8 * count_tiles(args) * args->bins);
    if (visum_call_live(call))
        memset(args->counts, 0, (size_t)(8 * count_tiles(args) * args->bins));
    if (is_reference && visum_call_live(call))
        equalize_reference(call, args);
    if (is_reference)
        return;
    args->part_rows = args->type == VISUM_U8
                          ? visum_div_up((int64_t)8 * PART_PIXELS, args->tile_width)
                          : args->tile_height;
    args->parts = visum_div_up(args->tile_height, args->part_rows);
    visum_parallel(call, count_tiles(args) * args->parts, visum_equalize_count_for(call), args);
    visum_parallel(call, count_tiles(args), make_table, args);
    (args->is_adaptive ? blend_on_cpu : look_up_on_cpu)(call, args);
}

static void make_tables_on_gpu(visum_call *call, equalize_args *args)
{
    const int64_t tiles = count_tiles(args);
    args->part_rows = visum_max(PART_PIXELS / args->tile_width, 1);
    args->parts = visum_div_up(args->tile_height, args->part_rows);
    if (args->type == VISUM_U8 && args->tile_width * args->tile_height <= PART_PIXELS) {
        visum_launch(call, &visum_module_tone, "tone_small_table",
                     (visum_grid){tiles, EQUALIZE_THREADS, (int64_t)256 * 4}, args);
        return;
    }
    args->counts = visum_scratch_zeroed(call, 8 * tiles * args->bins);
    visum_launch(call, &visum_module_tone, "tone_count",
                 (visum_grid){tiles * args->parts, COUNT_THREADS, (int64_t)256 * 32 * 4}, args);
    visum_launch(call, &visum_module_tone, "tone_table", (visum_grid){tiles, EQUALIZE_THREADS, 128},
                 args);
}

static void equalize_on_gpu(visum_call *call, equalize_args *args)
{
    const int64_t row_bytes = args->src.width * visum_sample_size(args->type);
    make_tables_on_gpu(call, args);
    const int64_t blocks =
        visum_plan_grid(&args->grid, row_bytes, args->src.height,
                        (visum_size){256, EQUALIZE_THREADS / 32 * LOOKUP_ROWS}, args->src.batch);
    const visum_module *last =
        args->is_adaptive ? &visum_module_tone_blend : &visum_module_tone_look_up;
    visum_launch(call, last, last->name, (visum_grid){blocks, EQUALIZE_THREADS, 0}, args);
}

/* So many images at a time as keeps the tables small. */
static void equalize_channel(visum_call *call, int64_t channel)
{
    (void)channel;
    const equalize_args all = args_of(call);
    const int64_t bins = (int64_t)all.across * all.down * all.bins,
                  step = visum_max(BINS_AT_ONCE / bins, 1);
    const size_t mark = visum_scratch_mark(call);
    for (int64_t first = 0; first < all.src.batch;
         first = visum_next_part(call, first, step, all.src.batch)) {
        equalize_args args = all;
        args.src.batch = args.dst.batch = visum_min(step, all.src.batch - first);
        if (visum_call_live(call)) {
            args.src.data = visum_row(&all.src, first, 0);
            args.dst.data = visum_row(&all.dst, first, 0);
        }
        args.tables = visum_scratch(call, args.src.batch * bins * visum_sample_size(all.type) + 4);
        (call->gpu ? equalize_on_gpu : equalize_on_cpu)(call, &args);
        visum_scratch_rewind(call, mark);
    }
}

static void equalize(visum_call *call)
{
    visum_by_channels(call, 1, equalize_channel);
}

#define EQUALIZE_FIELDS                                                                            \
    .inputs = {{.name = "src", .help = "the image", .types = 1 << VISUM_U8 | 1 << VISUM_U16}},     \
    .outputs = {{.name = "dst", .help = "the image with more contrast"}},                          \
    .flags = VISUM_OP_IN_PLACE, .reference = equalize, .cpu = equalize, .gpu = equalize

static const visum_bench_case equalize_hist_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 18, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_equalize_hist = {
    .info = {.name = "equalize_hist",
             .summary = "Spreads the values evenly over the type's range",
             .details = "Each channel is taken by itself, which shifts colours: for a photo, "
                        "equalise its Y or L.",
             .input_count = 1,
             .output_count = 1},
    EQUALIZE_FIELDS,
    .bench = equalize_hist_bench,
};

visum_status visum_equalize_hist(visum_stream *stream, const visum_image *src,
                                 const visum_image *dst)
{
    return visum_op_run(&visum_op_def_equalize_hist.info, stream, &src, &dst, NULL);
}

static visum_status check_clahe(const visum_image *const *inputs, const void *given)
{
    const visum_size tiles = ((const visum_clahe_options *)given)->tiles;
    const int64_t most = MAX_BINS / visum_table_entries(inputs[0]->type);
    if ((int64_t)tiles.width * tiles.height > most)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "tiles is (%d, %d); for %s there may be %d in all",
                          tiles.width, tiles.height, visum_type_name(inputs[0]->type), (int)most);
    return VISUM_OK;
}

static const visum_option clahe_options[] = {
    {"clip_limit",
     "how many times the mean count a tile's histogram may reach; 2 to 4 suits photos, and 0 means "
     "no limit",
     VISUM_OPTION_REAL, offsetof(visum_clahe_options, clip_limit), 40, 0, FLT_MAX, .position = 1},
    {"tiles", "how many tiles there are, across and down", VISUM_OPTION_PAIR,
     offsetof(visum_clahe_options, tiles), 8, 1, MAX_TILES, .position = 2},
};

static const visum_bench_case clahe_bench[] = {
    {"8x8", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 40, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_clahe = {
    .info = {VISUM_OP_INFO(clahe, 1, 1),
             .summary = "Raises the contrast of each part of an image, within a limit",
             .details = "Each tile is equalised by itself, and their tables blend. Each channel is "
                        "taken by itself, which shifts "
                        "colours: for a photo, apply it to Y or L."},
    EQUALIZE_FIELDS,
    .options = clahe_options,
    .check = check_clahe,
    .trials = (const char *const[]){"clip_limit=0|0..6|40 tiles=1..3x1..2", NULL},
    .bench = clahe_bench,
};

VISUM_DEFINE_FUNCTIONS(clahe)
