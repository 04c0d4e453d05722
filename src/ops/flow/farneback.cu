/* A thread makes four neighbouring sums of the window, which share their loads. */
#include "ops/flow/rimmed_device.h"

/* So many taps from `first` on, up to 4. `values` has 3 more. */
VISUM_INLINE void add_taps(float sums[4], const float values[7], const farneback_args *args,
                           int32_t first, int32_t count)
{
    VISUM_UNROLL
    for (int tap = 0; tap < 4; tap++) {
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] =
                tap < count ? fused(values[tap + i], args->weights[first + tap], sums[i]) : sums[i];
    }
}

/* A window is some fours of taps, and then 1 or 3. */
VISUM_INLINE int32_t whole_taps(int32_t radius)
{
    return radius / 2 * 4;
}

VISUM_INLINE void add_last_taps(float sums[4], const float values[7], const farneback_args *args,
                                int32_t radius)
{
    if (radius % 2)
        add_taps(sums, values, args, whole_taps(radius), 3);
    else
        add_taps(sums, values, args, whole_taps(radius), 1);
}

VISUM_INLINE four_floats sum_run(const farneback_args *args, const four_floats *from,
                                 int32_t radius)
{
    four_floats sums = {{0, 0, 0, 0}}, own = *from;
    for (int32_t first = 0; first < whole_taps(radius); first += 4) {
        const four_floats next = *++from;
        const float values[] = {own.at[0],  own.at[1],  own.at[2], own.at[3],
                                next.at[0], next.at[1], next.at[2]};
        add_taps(sums.at, values, args, first, 4);
        own = next;
    }
    const float values[] = {
        own.at[0], own.at[1], own.at[2], own.at[3], from[radius % 2].at[0], from[radius % 2].at[1],
        0};
    add_last_taps(sums.at, values, args, radius);
    return sums;
}

VISUM_KERNEL(flow_sum_across, farneback_args, RUN_THREADS, 4)
{
    const tile_place tile = find_tile(&args.grid.tiles);
    const int32_t pitch = run_pitch(args.radius), columns = visum_min32(tile.room, RUN_COLUMNS);
    site at = site_in(&args.grid, (int32_t)tile.image, 0, (int32_t)tile.y);
    float *held = (float *)visum_shared();
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < columns + 2 * args.radius; i += RUN_THREADS) {
        float terms[TERM_PLANES];
        at.x = visum_clamp32((int32_t)tile.x + i - args.radius, 0, at.shape.width - 1);
        find_terms(terms, &args, at, read_motion(at, args.flow));
        VISUM_UNROLL
        for (int plane = 0; plane < TERM_PLANES; plane++)
            held[plane * pitch + i] = terms[plane];
    }
    visum_barrier();
    const int32_t plane = visum_thread() / 64, column = visum_thread() % 64 * 4;
    const four_floats *from = (const four_floats *)(held + (plane * pitch + column));
    at.x = (int32_t)tile.x + column;
    if (column < columns)
        *(four_floats *)own_address(at, args.sums, plane) = sum_run(&args, from, args.radius);
}

VISUM_INLINE void sum_down(float sums[TERM_PLANES][4], const farneback_args *args, site at)
{
    float values[TERM_PLANES][7];
    VISUM_UNROLL
    for (int i = 0; i < 3 * TERM_PLANES; i++)
        values[i / 3][4 + i % 3] = read_near(at, args->sums, i / 3, 0, i % 3 - args->radius);
    VISUM_NO_UNROLL
    for (int32_t first = 0; first <= 2 * args->radius; first += 4) {
        VISUM_UNROLL
        for (int i = 0; i < 7 * TERM_PLANES; i++)
            values[i / 7][i % 7] =
                i % 7 < 3 ? values[i / 7][(4 + i % 7) % 7]
                          : read_near(at, args->sums, i / 7, 0, first + i % 7 - args->radius);
        VISUM_UNROLL
        for (int plane = 0; plane < TERM_PLANES; plane++)
            if (first < whole_taps(args->radius))
                add_taps(sums[plane], values[plane], args, first, 4);
            else
                add_last_taps(sums[plane], values[plane], args, args->radius);
    }
}

VISUM_INLINE void write_solved(const farneback_args *args, site at, float sums[TERM_PLANES][4])
{
    VISUM_UNROLL
    for (int r = 0; r < 4; r++, at.y++) {
        const float own[] = {sums[0][r], sums[1][r], sums[2][r], sums[3][r], sums[4][r]};
        if (pixel_exists(at, 0, 0))
            write_motion(at, args->to, solve_terms(own));
    }
}

VISUM_KERNEL(flow_solve, farneback_args, SOLVE_THREADS, 6)
{
    const tile_place tile = find_tile(&args.grid.tiles);
    site at = site_in(&args.grid, (int32_t)tile.image, (int32_t)tile.x + visum_lane(),
                      (int32_t)tile.y + 4 * visum_warp());
    float sums[TERM_PLANES][4] = {{0}};
    at.is_inside = true;
    if (!pixel_exists(at, 0, 0))
        return;
    sum_down(sums, &args, at);
    write_solved(&args, at, sums);
}

/* The flow is read a turn ahead, since all the other loads wait for it. */
VISUM_INLINE void hold_terms(const farneback_args *args, site corner, int32_t rows, int32_t radius)
{
    const uint32_t pitch = (uint32_t)tile_pitch(radius),
                   count = (uint32_t)(rows + 2 * radius) * pitch;
    float *held = (float *)visum_shared();
    site next = corner;
    motion next_flow = {0, 0};
    VISUM_NO_UNROLL
    for (uint32_t i = (uint32_t)visum_thread(); i < count + TILE_THREADS; i += TILE_THREADS) {
        const site at = next;
        const motion flow = next_flow;
        next.x = visum_clamp32(corner.x + (int32_t)(i % pitch) - radius, 0, at.shape.width - 1);
        next.y = visum_clamp32(corner.y + (int32_t)(i / pitch) - radius, 0, at.shape.height - 1);
        next_flow = read_motion(next, args->flow);
        if (i < TILE_THREADS)
            continue;
        float terms[TERM_PLANES];
        find_terms(terms, args, at, flow);
        VISUM_UNROLL
        for (uint32_t plane = 0; plane < TERM_PLANES; plane++)
            held[plane * count + i - TILE_THREADS] = terms[plane];
    }
}

/* In place. Half a warp takes a row. */
VISUM_INLINE void sum_held_rows(const farneback_args *args, int32_t rows, int32_t radius)
{
    const int32_t count = TERM_PLANES * (rows + 2 * radius);
    VISUM_NO_UNROLL
    for (int32_t row = 2 * visum_warp(); row < count; row += TILE_THREADS / 16) {
        four_floats *own =
            (four_floats *)visum_shared() +
            ((row + visum_lane() / 16) * (tile_pitch(radius) / 4) + visum_lane() % 16);
        const four_floats sums = sum_run(args, own, radius);
        visum_warp_barrier();
        *own = sums;
    }
}

VISUM_INLINE void sum_held_column(float sums[4], const farneback_args *args, const float *from,
                                  int32_t radius)
{
    const int32_t pitch = tile_pitch(radius);
    float values[7];
    VISUM_UNROLL
    for (int i = 0; i < 7; i++, from += pitch)
        values[i] = *from;
    for (int32_t first = 0; first < whole_taps(radius); first += 4) {
        add_taps(sums, values, args, first, 4);
        VISUM_UNROLL
        for (int i = 0; i < 3; i++)
            values[i] = values[4 + i];
        VISUM_UNROLL
        for (int i = 3; i < 7; i++, from += pitch)
            values[i] = *from;
    }
    add_last_taps(sums, values, args, radius);
}

VISUM_INLINE void solve_held(const farneback_args *args, site corner, int32_t rows, int32_t radius)
{
    const int32_t pitch = tile_pitch(radius), column = visum_thread() % TILE_COLUMNS;
    VISUM_NO_UNROLL
    for (int32_t row = visum_thread() / TILE_COLUMNS * 4; row < rows;
         row += TILE_THREADS / TILE_COLUMNS * 4) {
        float sums[TERM_PLANES][4] = {{0}};
        VISUM_UNROLL
        for (int plane = 0; plane < TERM_PLANES; plane++) {
            const float *from = (const float *)visum_shared() +
                                ((plane * (rows + 2 * radius) + row) * pitch + column);
            sum_held_column(sums[plane], args, from, radius);
            /* Or clang would put the sums off to where they are written, and keep all their terms.
             */
            VISUM_UNROLL
            for (int r = 0; r < 4; r++)
                sums[plane][r] =
                    visum_float_from_bits(visum_in_register(visum_float_bits(sums[plane][r])));
        }
        site at = corner;
        at.x += column;
        at.y += row;
        write_solved(args, at, sums);
    }
}

VISUM_INLINE void iterate_tile(const farneback_args *args, int32_t radius)
{
    const tile_place tile = find_tile(&args->grid.tiles);
    const site corner = site_in(&args->grid, (int32_t)tile.image, (int32_t)tile.x, (int32_t)tile.y);
    const int32_t rows = (tile.height + 3) & -4;
    hold_terms(args, corner, rows, radius);
    visum_barrier();
    sum_held_rows(args, rows, radius);
    visum_barrier();
    solve_held(args, corner, rows, radius);
}

/* OpenCV's usual windows get loops of a known length. */
VISUM_KERNEL(flow_farneback, farneback_args, TILE_THREADS, 2)
{
    if (args.radius == 6)
        iterate_tile(&args, 6);
    else if (args.radius == 7)
        iterate_tile(&args, 7);
    else
        iterate_tile(&args, args.radius);
}
