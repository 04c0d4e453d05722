#include "cuda/runs.h"

#include "ops/flow/splat.h"

VISUM_INLINE site own_site(const splat_args *args)
{
    const tile_place tile = find_tile(&args->grid.tiles);
    return site_in(&args->grid, (int32_t)tile.image, (int32_t)tile.x + visum_lane(),
                   (int32_t)tile.y + visum_warp());
}

VISUM_INLINE int64_t *sums_at(const splat_args *args, site at)
{
    return args->sums + (int64_t)at.pair * SPLAT_SUMS * at.shape.area +
           (at.y * at.shape.pitch + at.x);
}

VISUM_INLINE void add_at(const splat_args *args, site at, int sum, int64_t value)
{
    if (value && (uint32_t)at.x < (uint32_t)at.shape.width &&
        (uint32_t)at.y < (uint32_t)at.shape.height)
        visum_atomic_add64((uint64_t *)sums_at(args, at) + (int64_t)sum * at.shape.area,
                           (uint64_t)value);
}

/* Where motion is smooth, a thread's right taps are the next one's left taps, and go with those. */
VISUM_KERNEL(flow_scatter, splat_args, STEP_THREADS, 4)
{
    site at = own_site(&args);
    if (at.y >= at.shape.height)
        return;
    motion fractions;
    landing own = aim(&args, at, &fractions);
    load_cargo(&own, &args, at, fractions);
    const uint32_t place =
                       own.counts ? (uint32_t)((own.top + 1) << 16 | (own.left + 1)) : 0xfffefffe,
                   joined = visum_ballot(visum_shuffle(place, visum_lane() - 1) + 1 == place) & ~1U;
    const bool takes = joined >> visum_lane() & 1, gives = joined >> 1 >> visum_lane() & 1;
    VISUM_UNROLL
    for (int i = 0; i < 2 * SPLAT_SUMS; i++) {
        const int sum = i / 2, row = i % 2;
        if (sum >= args.count && sum < SPLAT_CHANNELS)
            continue;
        const float sample = !own.counts            ? 0
                             : sum < SPLAT_CHANNELS ? own.samples[sum % SPLAT_CHANNELS]
                                                    : 1,
                    right = sample * own.weights[2 * row + 1],
                    given = visum_shuffle_float(right, visum_lane() - 1);
        at.x = own.left;
        at.y = own.top + row;
        add_at(&args, at, sum,
               (int64_t)(sample * own.weights[row + row]) + (int64_t)(takes ? given : 0));
        at.x++;
        if (!gives)
            add_at(&args, at, sum, (int64_t)right);
    }
}

VISUM_KERNEL(flow_divide, splat_args, STEP_THREADS, 4)
{
    const site at = own_site(&args);
    if (at.x < at.shape.width && at.y < at.shape.height)
        finish_pixel(&args, visum_row(&args.dst, at.pair, at.y), at.x, sample_scale(&args, at.pair),
                     sums_at(&args, at), at.shape.area, args.type);
}
