/* Some sweeps of over-relaxation at once. */
#include "ops/flow/rimmed_device.h"

typedef struct relaxed_part {
    motion flow[OWN_ROWS][2];
    float system[OWN_ROWS][2][SYSTEM_PLANES];
    float left_links[OWN_ROWS], top_links[2];
} relaxed_part;

VISUM_INLINE void load_part(relaxed_part *own, const variational_args *args, site at,
                            bool is_inside)
{
    VISUM_UNROLL
    for (int r = 0; r < OWN_ROWS; r++) {
        load_pair(&own->flow[r][0].u, &own->flow[r][1].u, at, args->flow, 0, r, is_inside);
        load_pair(&own->flow[r][0].v, &own->flow[r][1].v, at, args->flow, 1, r, is_inside);
        VISUM_UNROLL
        for (int i = 0; i < SYSTEM_PLANES; i++)
            load_pair(&own->system[r][0][i], &own->system[r][1][i], at, args->system, i, r,
                      is_inside);
    }
    load_pair(own->top_links, own->top_links + 1, at, args->system, WEIGHT_DOWN, -1, false);
}

/* Column (r + colour) % 2 of row r has that colour. */
VISUM_INLINE void relax_colour(relaxed_part *own, int colour)
{
    const motion top = own->flow[0][1 - colour], bottom = own->flow[OWN_ROWS - 1][colour];
    const four_floats letter = {{top.u, top.v, bottom.u, bottom.v}};
    post_letter(letter, colour);
    const four_floats upper = read_letter(-1, colour), lower = read_letter(1, colour);
    const motion above = {upper.at[2], upper.at[3]}, below = {lower.at[0], lower.at[1]};
    VISUM_UNROLL
    for (int r = 0; r < OWN_ROWS; r++) {
        const int c = (r + colour) % 2, up = r ? r - 1 : 0, down = r + 1 < OWN_ROWS ? r + 1 : r;
        const motion beside = own->flow[r][1 - c], beyond = from_lane(beside, c ? 1 : -1);
        const motion near[] = {c ? beside : beyond, c ? beyond : beside,
                               r ? own->flow[up][c] : above, down > r ? own->flow[down][c] : below};
        const float links[] = {c ? own->system[r][0][WEIGHT_RIGHT] : own->left_links[r],
                               own->system[r][c][WEIGHT_RIGHT],
                               r ? own->system[up][c][WEIGHT_DOWN] : own->top_links[c],
                               own->system[r][c][WEIGHT_DOWN]};
        own->flow[r][c] = relax_pixel(own->flow[r][c], own->system[r][c], near, links);
    }
}

VISUM_KERNEL(flow_relax, variational_args, RIMMED_THREADS, 1)
{
    const tile_place tile = find_tile(&args.grid.tiles);
    const int32_t rim = 2 * args.sweeps;
    const site at =
        site_in_tile(&args.grid, (int32_t)tile.image, (int32_t)tile.x, (int32_t)tile.y, rim);
    relaxed_part own;
    if (at.is_inside)
        load_part(&own, &args, at, true);
    else
        load_part(&own, &args, at, false);
    VISUM_UNROLL
    for (int r = 0; r < OWN_ROWS; r++)
        own.left_links[r] = visum_shuffle_float(own.system[r][1][WEIGHT_RIGHT], visum_lane() - 1);
    VISUM_NO_UNROLL
    for (int32_t sweep = 0; sweep < args.sweeps; sweep++) {
        relax_colour(&own, 0);
        relax_colour(&own, 1);
    }
    VISUM_UNROLL
    for (int r = 0; r < OWN_ROWS; r++)
        if (is_in_core(at, 0, r, rim)) {
            store_pair(at, args.to, 0, r, own.flow[r][0].u, own.flow[r][1].u);
            store_pair(at, args.to, 1, r, own.flow[r][0].v, own.flow[r][1].v);
        }
}
