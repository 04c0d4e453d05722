#include "ops/stats/gpu_plans.h"

#include "ops/stats/moments.h"

enum { MAX_ROUNDS = 16, MARGIN_PIXELS = 4 };

int64_t visum_count_parts(const visum_call *call, int resident, int64_t rounds, int64_t peers)
{
    const int64_t at_once = (int64_t)call->gpu->multiprocessors * resident;
    if (peers == 1)
        return visum_min(rounds, at_once);
    return visum_min(rounds, visum_max(visum_div_up(at_once, peers), rounds / MAX_ROUNDS));
}

static void plan_edges(chunk_plan *plan, const chunk_request *request, int64_t lanes)
{
    const bool masked = request->mask.data;
    const bool aligned = visum_rows_are_aligned(&request->src, CHUNK_BYTES) &&
                         request->src.row_stride * (request->images > request->src.batch) % 16 == 0;
    const bool whole_words =
        (!masked || (visum_rows_are_aligned(&request->mask, 4) && request->src.width % 4 == 0)) &&
        (!request->other.data || (aligned && visum_rows_are_aligned(&request->other, CHUNK_BYTES)));
    const int64_t margin = whole_words ? 0 : MARGIN_PIXELS * request->channels;
    plan->margin = (uint32_t)margin;
    plan->edge_elements =
        (uint32_t)(aligned && !margin ? plan->row_elements % lanes
                                      : visum_min(plan->row_elements, 2 * (margin + lanes - 1)));
}

/* A step of this many rows keeps a thread's alignment. */
static int64_t row_unit(const chunk_request *request)
{
    const int64_t strides =
        request->src.row_stride | request->other.row_stride | request->mask.row_stride * 4;
    return CHUNK_BYTES >> __builtin_ctzll((uint64_t)strides | CHUNK_BYTES);
}

static void step_along(chunk_plan *plan, int64_t lanes, int size)
{
    plan->across = plan->threads - plan->threads % plan->channels;
    plan->down = 1;
    plan->step = (uint32_t)(plan->across * lanes);
    plan->src_step = plan->other_step = (int64_t)plan->step * size;
    plan->mask_step = plan->step / plan->channels;
}

static void step_down(chunk_plan *plan, const chunk_request *request, int64_t across)
{
    const int64_t rows = plan->threads / across;
    const int64_t down = rows >= plan->height ? plan->height : rows - rows % row_unit(request);
    plan->across = (uint32_t)across;
    plan->down = (uint32_t)down;
    plan->step = (uint32_t)down * plan->row_elements;
    plan->src_step = down * request->src.row_stride;
    plan->other_step = down * request->other.row_stride;
    plan->mask_step = down * request->mask.row_stride;
}

bool visum_plan_chunks(const visum_call *call, const chunk_request *request, chunk_plan *plan,
                       int *threads, int64_t *parts)
{
    const int size = visum_element_size(request->type);
    const int64_t lanes = CHUNK_BYTES / size, height = request->src.height;
    const int64_t row_elements = request->src.width * request->channels;
    if (row_elements * height > CHUNK_MAX_ELEMENTS)
        return false;
    const int64_t across = visum_max(row_elements / lanes, 1), chunks = across * height;
    /* Steps take a multiple of `unit` threads, and rounding down to one loses half at most. */
    const int64_t unit =
        height > 1 ? across * visum_min(height, row_unit(request)) : request->channels;
    const int64_t least = visum_max(unit, visum_div_up(chunks, CHUNK_MAX_STEPS / 2));
    const int64_t turns = visum_max(visum_div_up(chunks, CHUNKS_IN_FLIGHT), least);
    *threads = (int)visum_min(visum_round_up(turns, WARP), request->most_threads);
    const int64_t wanted =
        visum_count_parts(call, request->resident, visum_div_up(turns, *threads), request->images);
    *parts = visum_max(visum_min(wanted, *threads), visum_div_up(least, *threads));
    if (*parts > *threads)
        return false;

    *plan = (chunk_plan){.threads = (uint32_t)(*parts * *threads),
                         .row_elements = (uint32_t)row_elements,
                         .height = (uint32_t)height,
                         .channels = (uint32_t)request->channels,
                         .sign_bits = sign_bits_of(request->type)};
    plan->inverse_channels = (uint32_t)visum_div_up(256, request->channels);
    for (uint32_t i = 0; i < 8; i++)
        plan->pixel_digits |= i / plan->channels << 4 * i;
    plan_edges(plan, request, lanes);
    if (request->images * height == 1 && !plan->edge_elements && !request->other.data &&
        !request->mask.data)
        plan->flat = request->src.data;
    if (height > 1)
        step_down(plan, request, across);
    else
        step_along(plan, lanes, size);
    return true;
}
