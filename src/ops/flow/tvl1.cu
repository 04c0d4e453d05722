/* All the iterations of a warp in one launch, however soon they end. A block takes a ticket for a
 * tile of some round, and waits for the round before. Only blocks that run hold tickets, so none
 * waits for one that has not started. It is built with and without HAS_LIGHT. */
#include "ops/flow/rimmed_device.h"

enum { CORE = RIMMED_SIDE - 2 * TV_ROUND };

typedef struct tv_pixel {
    motion flow;
    float duals[DUAL_PLANES], data[TV_DATA_PLANES], inverse;
    float light, light_duals[LIGHT_DUAL_PLANES];
} tv_pixel;

typedef struct tv_part {
    tv_pixel at[OWN_ROWS][2];
    float across[2], down[OWN_ROWS]; /* tau, or 0 where no link leads on */
} tv_part;

/* Rounds take turns at the two places of each plane. */
VISUM_INLINE plane_id place_in(const plane_id places[2], int32_t round)
{
    return places[0] ^ (round % 2 ? places[0] ^ places[1] : 0);
}

VISUM_INLINE void load_part(tv_part *own, const tvl1_args *args, site at, int32_t round,
                            bool is_inside)
{
    const plane_id flow = place_in(args->flows, round), duals = place_in(args->duals, round);
    VISUM_UNROLL
    for (int r = 0; r < OWN_ROWS; r++) {
        tv_pixel *pair = own->at[r];
        load_pair(&pair[0].flow.u, &pair[1].flow.u, at, flow, 0, r, is_inside);
        load_pair(&pair[0].flow.v, &pair[1].flow.v, at, flow, 1, r, is_inside);
        VISUM_UNROLL
        for (int i = 0; i < DUAL_PLANES; i++)
            load_pair(pair[0].duals + i, pair[1].duals + i, at, duals, i, r, is_inside);
        VISUM_UNROLL
        for (int i = 0; i < TV_DATA_PLANES; i++)
            load_pair(pair[0].data + i, pair[1].data + i, at, args->data, i, r, is_inside);
        pair[0].light = pair[1].light = 0;
        if (!HAS_LIGHT)
            continue;
        load_pair(&pair[0].light, &pair[1].light, at, place_in(args->lights, round), 0, r,
                  is_inside);
        VISUM_UNROLL
        for (int i = 0; i < LIGHT_DUAL_PLANES; i++)
            load_pair(pair[0].light_duals + i, pair[1].light_duals + i, at,
                      place_in(args->light_duals, round), i, r, is_inside);
    }
}

VISUM_INLINE void prepare_part(tv_part *own, const tvl1_args *args, site at)
{
    VISUM_UNROLL
    for (int i = 0; i < 2 * OWN_ROWS; i++) {
        own->at[i / 2][i % 2].inverse = inverse_square(args, own->at[i / 2][i % 2].data);
        own->across[i % 2] =
            (uint32_t)(at.x + i % 2) < (uint32_t)at.shape.width - 1 ? args->tau : 0;
        own->down[i / 2] = (uint32_t)(at.y + i / 2) < (uint32_t)at.shape.height - 1 ? args->tau : 0;
    }
}

/* Two values from the thread above, at -1, or below. It takes the second turn. */
VISUM_INLINE four_floats trade_lights(float first, float second, int32_t way)
{
    const four_floats letter = {{first, second, 0, 0}};
    post_letter(letter, 1);
    return read_letter(way, 1);
}

VISUM_INLINE float light_divergence(const tv_part *own, four_floats above, int r, int c)
{
    const float *duals = own->at[r][c].light_duals, beside = own->at[r][1 - c].light_duals[0];
    return duals[0] - (c ? beside : visum_shuffle_float(beside, visum_lane() - 1)) +
           (duals[1] - (r ? own->at[r ? r - 1 : 0][c].light_duals[1] : above.at[c]));
}

/* Returns the sum of count_change() over the pixels that have a bit in `measured`. */
VISUM_INLINE uint32_t update_flow(tv_part *own, const tvl1_args *args, uint32_t measured)
{
    const tv_pixel *last = own->at[OWN_ROWS - 1];
    const four_floats letter = {
        {last[0].duals[1], last[0].duals[3], last[1].duals[1], last[1].duals[3]}};
    post_letter(letter, 0);
    const four_floats above = read_letter(-1, 0);
    const four_floats light_above =
        HAS_LIGHT ? trade_lights(last[0].light_duals[1], last[1].light_duals[1], -1) : above;
    uint32_t changes = 0;
    VISUM_UNROLL
    for (int i = 0; i < 2 * OWN_ROWS; i++) {
        const int r = i / 2, c = i % 2;
        tv_pixel *pixel = &own->at[r][c];
        const float *upper = own->at[r ? r - 1 : 0][c].duals;
        const motion beside = {own->at[r][1 - c].duals[0], own->at[r][1 - c].duals[2]},
                     left = c ? beside : from_lane(beside, -1);
        const tv_fields divergence = {
            {pixel->duals[0] - left.u + (pixel->duals[1] - (r ? upper[1] : above.at[c + c])),
             pixel->duals[2] - left.v + (pixel->duals[3] - (r ? upper[3] : above.at[c + c + 1]))},
            HAS_LIGHT ? light_divergence(own, light_above, r, c) : 0};
        const tv_fields fields = {pixel->flow, pixel->light},
                        change = primal_change(args, fields, pixel->data, pixel->inverse,
                                               divergence, HAS_LIGHT);
        pixel->flow.u += change.flow.u;
        pixel->flow.v += change.flow.v;
        pixel->light += change.light;
        changes += measured >> i & 1 ? (uint32_t)count_change(change, HAS_LIGHT) : 0;
    }
    return changes;
}

VISUM_INLINE void update_light_duals(tv_part *own, const tvl1_args *args)
{
    const four_floats lower = trade_lights(own->at[0][0].light, own->at[0][1].light, 1);
    VISUM_UNROLL
    for (int i = 0; i < 2 * OWN_ROWS; i++) {
        const int r = i / 2, c = i % 2;
        tv_pixel *pixel = &own->at[r][c];
        const float beside = own->at[r][1 - c].light,
                    right = c ? visum_shuffle_float(beside, visum_lane() + 1) : beside,
                    below = r + 1 < OWN_ROWS ? own->at[(r + 1) % OWN_ROWS][c].light : lower.at[c];
        update_dual(args, pixel->light_duals, right - pixel->light, own->across[c],
                    below - pixel->light, own->down[r]);
    }
}

VISUM_INLINE void update_duals(tv_part *own, const tvl1_args *args)
{
    const tv_pixel *first = own->at[0];
    const four_floats letter = {
        {first[0].flow.u, first[0].flow.v, first[1].flow.u, first[1].flow.v}};
    post_letter(letter, !HAS_LIGHT);
    const four_floats lower = read_letter(1, !HAS_LIGHT);
    VISUM_UNROLL
    for (int i = 0; i < 2 * OWN_ROWS; i++) {
        const int r = i / 2, c = i % 2;
        tv_pixel *pixel = &own->at[r][c];
        const motion beside = own->at[r][1 - c].flow, right = c ? from_lane(beside, 1) : beside,
                     beyond = {lower.at[c + c], lower.at[c + c + 1]},
                     below = r + 1 < OWN_ROWS ? own->at[(r + 1) % OWN_ROWS][c].flow : beyond;
        update_dual(args, pixel->duals, right.u - pixel->flow.u, own->across[c],
                    below.u - pixel->flow.u, own->down[r]);
        update_dual(args, pixel->duals + 2, right.v - pixel->flow.v, own->across[c],
                    below.v - pixel->flow.v, own->down[r]);
    }
    if (HAS_LIGHT)
        update_light_duals(own, args);
}

VISUM_INLINE void store_part(const tv_part *own, const tvl1_args *args, site at, int32_t round)
{
    const plane_id flow = place_in(args->flows, round), duals = place_in(args->duals, round);
    VISUM_UNROLL
    for (int r = 0; r < OWN_ROWS; r++) {
        const tv_pixel *pair = own->at[r];
        if (!is_in_core(at, 0, r, TV_ROUND))
            continue;
        store_pair(at, flow, 0, r, pair[0].flow.u, pair[1].flow.u);
        store_pair(at, flow, 1, r, pair[0].flow.v, pair[1].flow.v);
        VISUM_UNROLL
        for (int i = 0; i < DUAL_PLANES; i++)
            store_pair(at, duals, i, r, pair[0].duals[i], pair[1].duals[i]);
        if (!HAS_LIGHT)
            continue;
        store_pair(at, place_in(args->lights, round), 0, r, pair[0].light, pair[1].light);
        VISUM_UNROLL
        for (int i = 0; i < LIGHT_DUAL_PLANES; i++)
            store_pair(at, place_in(args->light_duals, round), i, r, pair[0].light_duals[i],
                       pair[1].light_duals[i]);
    }
}

/* Returns the thread's changes in the last iteration of a full round. */
VISUM_INLINE uint32_t run_round(const tvl1_args *args, site at, int32_t round)
{
    const int32_t left = args->iterations - round * TV_ROUND;
    tv_part own;
    if (at.is_inside)
        load_part(&own, args, at, round, true);
    else
        load_part(&own, args, at, round, false);
    prepare_part(&own, args, at);
    VISUM_NO_UNROLL
    for (int32_t i = 0; i < visum_min32(left, TV_ROUND - 1); i++) {
        update_flow(&own, args, 0);
        update_duals(&own, args);
    }
    uint32_t measured = 0, changes = 0;
    if (left >= TV_ROUND) {
        VISUM_UNROLL
        for (int i = 0; i < 2 * OWN_ROWS; i++)
            measured |= (uint32_t)is_in_core(at, i % 2, i / 2, TV_ROUND) << i;
        changes = update_flow(&own, args, measured);
        update_duals(&own, args);
    }
    store_part(&own, args, at, round + 1);
    return changes;
}

/* UINT32_MAX if the iterations are over. There are no more blocks than tiles, so none then holds a
 * ticket for a later round. */
VISUM_INLINE uint32_t wait_for_ticket(const tvl1_args *args, tv_progress *progress, uint32_t tiles)
{
    const uint32_t ticket = visum_atomic_add32(&progress->tickets, 1), round = ticket / tiles;
    if (round / 2 * TV_BETWEEN_CHECKS >= (uint32_t)args->iterations)
        return UINT32_MAX;
    while (visum_load_fresh32(&progress->finished) < round * tiles)
        continue;
    visum_fence();
    if (round % 2)
        progress->changes[(round / 2 + 1) % 2] = 0;
    else if (round && visum_load_fresh64(&progress->changes[(round / 2 + 1) % 2]) < args->enough)
        return UINT32_MAX;
    return ticket;
}

VISUM_KERNEL(KERNEL, tvl1_args, RIMMED_THREADS, 1)
{
    const int32_t pair = visum_block() % args.grid.pairs;
    const uint32_t across = args.grid.tiles.across, tiles = across * args.grid.tiles.down;
    tv_progress *progress = args.progress + pair;
    uint32_t *ticket = &((rimmed_shared *)visum_shared())->ticket;
    for (;;) {
        if (!visum_thread())
            *ticket = wait_for_ticket(&args, progress, tiles);
        visum_barrier();
        if (*ticket == UINT32_MAX)
            return;
        const uint32_t round = *ticket / tiles, tile = *ticket - round * tiles;
        const uint32_t changes =
            run_round(&args,
                      site_in_tile(&args.grid, pair, (int32_t)(tile % across) * CORE,
                                   (int32_t)(tile / across) * CORE, TV_ROUND),
                      (int32_t)round);
        const uint64_t of_warp = round % 2 ? visum_warp_sum64(changes) : 0;
        if (of_warp && !visum_lane())
            visum_atomic_add64(&progress->changes[round / 2 % 2], of_warp);
        visum_barrier();
        if (!visum_thread()) {
            visum_fence();
            visum_atomic_add32(&progress->finished, 1);
        }
    }
}
