#include "core/repack.h"

#include <stdlib.h>
#include <string.h>

#include "core/move.h"

enum { MAX_STEP_BYTES = 128, MIN_GPU_ROW_BYTES = 24 };

extern const visum_module visum_module_repack1, visum_module_repack2, visum_module_repack4;

/* One side of a request, and where each of its channels lies. */
typedef struct side_map {
    repack_side side;
    int64_t pixel_stride;
    int32_t channels;
    repack_pick places[REPACK_MAX_PIXEL_BYTES];
} side_map;

static bool map_image(side_map *map, const visum_image *image)
{
    const int element = visum_element_size(image->type);
    const bool packed = visum_pixels_are_packed(image);
    const int64_t planes = packed ? 1 : image->channels;
    const int64_t pixel_bytes = packed ? visum_pixel_bytes(image) : element;
    const int64_t stride = image->width > 1 ? image->pixel_stride : pixel_bytes;
    repack_side *side = &map->side;
    if (llabs(stride) != pixel_bytes || (side->count && stride != map->pixel_stride) ||
        pixel_bytes > REPACK_MAX_PIXEL_BYTES || side->count + planes > REPACK_MAX_PLANES ||
        map->channels + image->channels > REPACK_MAX_PIXEL_BYTES)
        return false;
    const bool reversed = packed && image->channel_stride < 0;
    for (int64_t c = 0; c < image->channels; c++) {
        const int64_t position = reversed ? image->channels - 1 - c : c;
        const int plane = side->count + (int)(packed ? 0 : c);
        map->places[map->channels++] =
            (repack_pick){(uint8_t)plane, (uint8_t)(packed ? position * element : 0)};
        if (!packed || !position)
            side->planes[plane] = (repack_plane){visum_element_at(image, 0, 0, 0, c),
                                                 image->row_stride, image->batch_stride};
    }
    side->count += (int32_t)planes;
    side->pixel_bytes = (int32_t)pixel_bytes;
    map->pixel_stride = stride;
    return true;
}

static bool map_images(side_map *map, const visum_image *images, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!map_image(map, &images[i]))
            return false;
    return map->side.count > 0 && map->side.pixel_bytes > 0;
}

static bool rows_follow(const repack_side *side, int64_t row_bytes)
{
    for (int i = 0; i < side->count; i++)
        if (side->planes[i].row_stride != row_bytes)
            return false;
    return true;
}

/* Longer rows have fewer ends. But skipped pixels are read, and the gap between two rows may be no
 * part of the view. */
static void join_rows(repack_plan *plan)
{
    if (plan->height > 1 && abs(plan->step) > plan->src.pixel_bytes)
        return;
    if (plan->height > 1 && (!rows_follow(&plan->src, plan->width * plan->step) ||
                             !rows_follow(&plan->dst, plan->width * plan->dst.pixel_bytes)))
        return;
    plan->width *= plan->height;
    plan->height = plan->batch;
    plan->batch = 1;
    for (int i = 0; i < REPACK_MAX_PLANES; i++) {
        plan->src.planes[i].row_stride = plan->src.planes[i].batch_stride;
        plan->dst.planes[i].row_stride = plan->dst.planes[i].batch_stride;
    }
}

bool visum_plan_repack(repack_plan *plan, const repack_request *request)
{
    side_map src = {0}, dst = {0};
    if (!map_images(&src, request->srcs, request->src_count) ||
        !map_images(&dst, request->dsts, request->dst_count) || dst.pixel_stride < 0 ||
        dst.side.count * dst.side.pixel_bytes > REPACK_MAX_PIXEL_BYTES ||
        src.side.pixel_bytes * request->step > MAX_STEP_BYTES)
        return false;
    const visum_image *shape = request->dsts;
    const int element = visum_element_size(shape->type);
    *plan = (repack_plan){src.side,
                          dst.side,
                          shape->width,
                          shape->height,
                          shape->batch,
                          .step = (int32_t)(src.pixel_stride * request->step),
                          .pieces = dst.side.pixel_bytes / element};
    for (int c = 0; c < dst.channels; c++)
        plan->picks[dst.places[c].plane * plan->pieces + dst.places[c].byte / element] =
            src.places[request->order ? (int)request->order[c] : c];
    join_rows(plan);
    join_rows(plan);
    return true;
}

/* The pick for one byte of the destination's pixel, counted plane after plane. */
static repack_pick pick_byte(const repack_plan *plan, int byte)
{
    const int piece_bytes = plan->dst.pixel_bytes / plan->pieces;
    repack_pick pick = plan->picks[byte / piece_bytes];
    pick.byte += byte % piece_bytes;
    return pick;
}

/* The largest power of two, up to `most`, that divides a number. */
static int32_t alignment_of(int64_t number, int32_t most)
{
    number |= most;
    return (int32_t)(number & -number);
}

/* The CPU. */

static void fill_indices(repack_tables *tables)
{
    const repack_plan *plan = &tables->plan;
    const int pixel_bytes = plan->dst.pixel_bytes, plane_inputs = tables->inputs / plan->src.count;
    for (int output = 0; output < tables->outputs; output++)
        memset(tables->indices[output], 128, (size_t)tables->inputs * 16);
    for (int byte = 0; byte < plan->dst.count * pixel_bytes; byte++) {
        const repack_pick pick = pick_byte(plan, byte);
        const int first = byte / pixel_bytes * tables->group * pixel_bytes + byte % pixel_bytes;
        for (int x = 0; x < tables->group; x++) {
            const int from = (plan->step < 0 ? x + 1 - tables->group : x) * plan->step + pick.byte;
            const int to = first + x * pixel_bytes;
            tables->indices[to / 16][pick.plane * plane_inputs + from / 16][to % 16] = from % 16;
        }
    }
}

void visum_make_repack_tables(repack_tables *tables, const repack_plan *plan)
{
    tables->plan = *plan;
    tables->piece_bytes = plan->dst.pixel_bytes / plan->pieces;
    tables->group = 16 / alignment_of(plan->step | plan->dst.pixel_bytes, 16);
    tables->inputs = plan->src.count * tables->group * abs(plan->step) / 16;
    tables->outputs = plan->dst.count * tables->group * plan->dst.pixel_bytes / 16;
    if (tables->inputs > REPACK_MAX_INPUTS || tables->outputs > REPACK_MAX_OUTPUTS)
        tables->group = 0;
    else
        fill_indices(tables);
}

static void find_in_planes(uint8_t **found, const repack_side *side, int64_t n, int64_t y,
                           int64_t byte)
{
    for (int i = 0; i < side->count; i++) {
        const repack_plane *plane = &side->planes[i];
        found[i] = plane->data + (n * plane->batch_stride + y * plane->row_stride + byte);
    }
}

repack_span visum_find_repack_span(const repack_plan *plan, int64_t first, int64_t end)
{
    const int64_t row = first / plan->width, x = first % plan->width;
    const int64_t n = row / plan->height, y = row % plan->height;
    repack_span span;
    span.width = visum_min(plan->width - x, end - first);
    find_in_planes(span.src, &plan->src, n, y, x * plan->step);
    find_in_planes(span.dst, &plan->dst, n, y, x * plan->dst.pixel_bytes);
    return span;
}

typedef struct host_repack {
    repack_tables tables;
    int64_t pixels, job_pixels;
    void (*run_span)(const repack_tables *tables, const repack_span *span);
} host_repack;

static void repack_job(const void *context, int64_t index, int worker)
{
    (void)worker;
    const host_repack *work = context;
    const int64_t end = visum_min((index + 1) * work->job_pixels, work->pixels);
    for (int64_t first = index * work->job_pixels; first < end;) {
        const repack_span span = visum_find_repack_span(&work->tables.plan, first, end);
        work->run_span(&work->tables, &span);
        first += span.width;
    }
}

static void repack_on_host(visum_call *call, const repack_plan *plan)
{
    host_repack work;
    visum_make_repack_tables(&work.tables, plan);
    work.pixels = plan->width * plan->height * plan->batch;
    work.job_pixels =
        visum_round_up(MOVE_JOB_BYTES / (plan->dst.count * plan->dst.pixel_bytes), 64);
    work.run_span = visum_repack_span_for(call);
    visum_parallel(call, visum_div_up(work.pixels, work.job_pixels), repack_job, &work);
}

/* The GPU. */

static repack_teams form_teams(int threads, int planes)
{
    const int size = threads / planes;
    return (repack_teams){size, planes == 1 ? 10 : __builtin_ctz((unsigned)size)};
}

/* A team is whole warps, and a power of two unless it is alone. Three warps store a whole number of
 * most pixels. */
static int count_threads(int planes)
{
    return planes == 1 ? 96 : planes == 2 ? 128 : 32 * planes;
}

visum_grid visum_plan_repack_kernel(repack_args *args, const repack_plan *plan)
{
    const int threads = count_threads(visum_max32(plan->src.count, plan->dst.count));
    *args = (repack_args){*plan, form_teams(threads, plan->src.count),
                          form_teams(threads, plan->dst.count)};
    /* Multiples of 32 pixels keep every segment as well aligned as the row. */
    const int64_t most = (int64_t)args->loaders.size * REPACK_LOADS * 16 / abs(plan->step);
    const int64_t unit = most < 32 ? 1 : 32;
    const int64_t segments = visum_div_up(plan->width, most / unit * unit);
    args->segments = (uint32_t)segments;
    args->segment_width = (int32_t)visum_round_up(visum_div_up(plan->width, segments), unit);
    /* The planes start in different banks. */
    args->pitch = (int32_t)visum_round_up((int64_t)args->segment_width * abs(plan->step), 128) +
                  (plan->src.count == 2   ? 64
                   : plan->src.count == 3 ? 48
                                          : 32);
    args->pieces_reciprocal = (1U << 31) / (uint32_t)plan->pieces + 1;
    const int32_t pixel_bytes = plan->dst.pixel_bytes;
    const int32_t period = pixel_bytes / alignment_of(pixel_bytes, 4);
    args->word_storers = args->storers.size / period * period;
    args->advance = args->word_storers * 4 / pixel_bytes * plan->step;
    return (visum_grid){segments * plan->height * plan->batch, threads,
                        REPACK_HEADER_BYTES + (int64_t)plan->src.count * args->pitch};
}

static int64_t address_bits(const repack_plan *plan, const repack_side *side)
{
    int64_t bits = side->pixel_bytes;
    for (int i = 0; i < side->count; i++)
        bits |= (intptr_t)side->planes[i].data |
                (plan->height > 1 ? side->planes[i].row_stride : 0) |
                (plan->batch > 1 ? side->planes[i].batch_stride : 0);
    return bits;
}

/* Cuts pixels into the largest aligned pieces, of 4 bytes at most, that move whole. */
static int resize_pieces(repack_plan *plan)
{
    const int bytes = plan->dst.count * plan->dst.pixel_bytes;
    repack_pick picks[REPACK_MAX_PIXEL_BYTES];
    int64_t bits = address_bits(plan, &plan->src) | address_bits(plan, &plan->dst);
    for (int i = 0; i < bytes; i++) {
        picks[i] = pick_byte(plan, i);
        if (!i || picks[i].plane != picks[i - 1].plane || picks[i].byte != picks[i - 1].byte + 1)
            bits |= i | picks[i].byte;
    }
    const int size = alignment_of(bits, 4);
    for (int i = 0; i < bytes; i += size)
        plan->picks[i / size] = picks[i];
    plan->pieces = plan->dst.pixel_bytes / size;
    return size;
}

static void deal_rows(repack_side *side, int count)
{
    const repack_plane whole = side->planes[0];
    for (int i = 0; i < count; i++)
        side->planes[i] = (repack_plane){whole.data + i * whole.row_stride,
                                         count * whole.row_stride, whole.batch_stride};
    side->count = count;
}

/* A short row is too little work for a block. So a few rows pass for planes, with a warp each. */
static void gather_short_rows(repack_plan *plan, const visum_gpu *gpu)
{
    static const int counts[] = {4, 3, 5, 6, 7};
    const bool are_many = plan->height * plan->batch > 32 * (int64_t)gpu->multiprocessors;
    if (plan->src.count > 1 || plan->dst.count > 1 ||
        plan->width * abs(plan->step) > 32 * REPACK_LOADS * 16 / (are_many ? 1 : 2))
        return;
    for (int i = 0; i < VISUM_COUNT(counts); i++) {
        const int count = counts[i];
        if (plan->height % count || count * plan->dst.pixel_bytes > REPACK_MAX_PIXEL_BYTES)
            continue;
        for (int piece = plan->pieces; piece < count * plan->pieces; piece++)
            plan->picks[piece] = (repack_pick){(uint8_t)(piece / plan->pieces),
                                               plan->picks[piece % plan->pieces].byte};
        deal_rows(&plan->src, count);
        deal_rows(&plan->dst, count);
        plan->height /= count;
        return;
    }
}

static bool repack_on_gpu(visum_call *call, repack_plan *plan)
{
    static const visum_module *const modules[] = {&visum_module_repack1, &visum_module_repack2,
                                                  &visum_module_repack4};
    static const char *const kernels[] = {"repack1", "repack2", "repack4"};
    if (plan->width * plan->dst.count * plan->dst.pixel_bytes < MIN_GPU_ROW_BYTES)
        return false;
    const int variant = resize_pieces(plan) / 2;
    gather_short_rows(plan, call->gpu);
    repack_args args;
    const visum_grid grid = visum_plan_repack_kernel(&args, plan);
    if (grid.blocks > INT32_MAX)
        return false;
    visum_launch(call, modules[variant], kernels[variant], grid, &args);
    return true;
}

bool visum_repack(visum_call *call, bool gpu, const repack_request *request)
{
    repack_plan plan;
    if (!visum_call_live(call))
        return true;
    if (!visum_plan_repack(&plan, request))
        return false;
    /* The kernel's teams must both divide its block. */
    if (gpu)
        return (plan.src.count == 1 || plan.dst.count == 1 || plan.src.count == plan.dst.count) &&
               repack_on_gpu(call, &plan);
    repack_on_host(call, &plan);
    return true;
}
