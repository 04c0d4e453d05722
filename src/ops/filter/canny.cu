#include "cuda/runs.h"
#include "ops/filter/canny.h"

enum { SPAN = CANNY_SIDE + 2, WARPS = CANNY_THREADS / 32, NO_TILE = 0 /* which is in the ring */ };

typedef struct slope_tile {
    int32_t strengths[SPAN * SPAN];
    uint8_t directions[SPAN * SPAN];
} slope_tile;

VISUM_INLINE slope slope_at_edge(const canny_rule *rule, int64_t image, int64_t y, int64_t x,
                                 int64_t channel)
{
    int32_t dx = 0, dy = 0;
    VISUM_NO_UNROLL
    for (int i = 0; i < 9; i++) {
        const int u = i % 3 - 1, v = i / 3 - 1;
        const int32_t value = (int32_t)window_bits(&rule->frame, image, y + v, x + u, channel);
        dx += value * u * (2 - v * v);
        dy += value * v * (2 - u * u);
    }
    return slope_of_integers(dx, dy, rule->squares);
}

VISUM_INLINE slope find_slope(const canny_rule *rule, int64_t image, int64_t y, int64_t x)
{
    const visum_view *src = &rule->frame.src;
    const int64_t channels = rule->frame.channels;
    slope best = {0, 0};
    if (x < 0 || y < 0 || x >= src->width || y >= src->height)
        return best;
    VISUM_NO_UNROLL
    for (int64_t c = 0; c < channels; c++) {
        const uint8_t *middle = visum_row(src, image, y) + x * channels + c;
        if (rule->dx.data)
            best = steeper(best, slope_of_gradient(visum_row(&rule->dx, image, y),
                                                   visum_row(&rule->dy, image, y), x * channels + c,
                                                   rule->frame.type == VISUM_U8, rule->squares));
        else if (x == 0 || y == 0 || x == src->width - 1 || y == src->height - 1)
            best = steeper(best, slope_at_edge(rule, image, y, x, c));
        else
            best = steeper(
                best, slope_of_bytes(middle - src->row_stride - channels, middle - channels,
                                     middle + src->row_stride - channels, channels, rule->squares));
    }
    return best;
}

/* Whether a tile is of gray bytes, and so far inside the image that nothing need be asked. */
VISUM_INLINE bool is_plain(const canny_rule *rule, int64_t x, int64_t y)
{
    const visum_view *src = &rule->frame.src;
    return !rule->dx.data && rule->frame.channels == 1 && x > 0 && y > 0 &&
           x + SPAN <= src->width && y + SPAN <= src->height;
}

VISUM_INLINE void keep_slope(slope_tile *slopes, int32_t index, slope found)
{
    slopes->strengths[index] = found.strength;
    slopes->directions[index] = (uint8_t)found.direction;
}

/* Each thread goes down part of a column, and its rows share their loads. */
VISUM_INLINE void find_plain_slopes(slope_tile *slopes, const canny_rule *rule, int64_t image,
                                    int64_t x, int64_t y)
{
    enum { ROWS = 12 };
    const int32_t part = visum_thread() / SPAN, column = visum_thread() - part * SPAN,
                  first = part * (ROWS - 1);
    const int64_t stride = rule->frame.src.row_stride;
    const uint8_t *from = visum_row(&rule->frame.src, image, y - 2 + first) + (x - 2 + column);
    if (part > 2)
        return;
    uint8_t bytes[ROWS + 2][3];
    VISUM_UNROLL
    for (int r = 0; r < ROWS + 2; r++, from += stride) {
        VISUM_UNROLL
        for (int i = 0; i < 3; i++)
            bytes[r][i] = from[i];
    }
    VISUM_UNROLL
    for (int r = 0; r < ROWS; r++)
        if (r || !part)
            keep_slope(slopes, (first + r) * SPAN + column,
                       slope_of_bytes(bytes[r], bytes[r + 1], bytes[r + 2], 1, rule->squares));
}

VISUM_INLINE void find_slopes(slope_tile *slopes, const canny_rule *rule, int64_t image, int64_t x,
                              int64_t y)
{
    VISUM_NO_UNROLL
    for (int32_t i = visum_thread(); i < SPAN * SPAN; i += CANNY_THREADS)
        keep_slope(slopes, i, find_slope(rule, image, y - 1 + i / SPAN, x - 1 + i % SPAN));
}

VISUM_KERNEL(canny_crests, canny_args, CANNY_THREADS, 8)
{
    const canny_rule *rule = &args.rule;
    const tile_place tile = find_tile(&args.grid);
    const int64_t x = tile.x - CANNY_SIDE, y = tile.y - CANNY_SIDE,
                  first_word = (int64_t)visum_block() * CANNY_SIDE;
    slope_tile *slopes = (slope_tile *)visum_shared();
    if (is_plain(rule, x, y))
        find_plain_slopes(slopes, rule, tile.image, x, y);
    else
        find_slopes(slopes, rule, tile.image, x, y);
    visum_barrier();
    uint32_t weak = 0, strong = 0;
    VISUM_UNROLL
    for (int32_t i = 0; i < CANNY_SIDE / WARPS; i++) {
        const int32_t at = (visum_warp() * (CANNY_SIDE / WARPS) + i + 1) * SPAN + visum_lane() + 1;
        const slope own = {slopes->strengths[at], slopes->directions[at]};
        const int32_t offset = (int32_t)offset_before(own.direction, SPAN);
        const bool crest =
            is_crest(own, slopes->strengths[at + offset], slopes->strengths[at - offset]);
        const uint32_t weak_row = visum_ballot(crest && own.strength > rule->low);
        const uint32_t strong_row = visum_ballot(crest && own.strength > rule->high);
        weak = visum_lane() == i ? weak_row : weak;
        strong = visum_lane() == i ? strong_row : strong;
    }
    if (visum_lane() < CANNY_SIDE / WARPS) {
        args.weak[first_word + (visum_warp() * (CANNY_SIDE / WARPS) + visum_lane())] = weak;
        args.strong[first_word + (visum_warp() * (CANNY_SIDE / WARPS) + visum_lane())] = strong;
    }
    if (visum_thread() == 0)
        args.listed[visum_block()] = args.next[visum_block()] = 0;
}

/* From here on a warp takes a tile, and a lane one of its rows. */

VISUM_INLINE uint32_t along_row(uint32_t bits)
{
    return bits | bits << 1 | bits >> 1;
}

VISUM_INLINE uint32_t along_column(uint32_t bits)
{
    return bits | visum_shuffle(bits, visum_max32(visum_lane() - 1, 0)) |
           visum_shuffle(bits, visum_min32(visum_lane() + 1, 31));
}

/* Neighbours are numbered 0 to 8 in reading order, and 4 is the tile itself. */
VISUM_INLINE uint32_t neighbour_of(const canny_args *args, uint32_t tile, int n)
{
    return tile + (uint32_t)(n / 3 - 1) * args->grid.across + (uint32_t)(n % 3 - 1);
}

/* The row of a neighbour that may touch this lane's. */
VISUM_INLINE uint32_t load_facing(const uint32_t *map, uint32_t tile, int n)
{
    if (n / 3 != 1 && visum_lane() != (n < 3 ? 0 : 31))
        return 0;
    return visum_load_fresh32(map + ((uint64_t)tile * CANNY_SIDE +
                                     (uint32_t)(n / 3 == 1 ? visum_lane() : 31 - visum_lane())));
}

/* The pixels of this tile that those bits of a neighbour touch. */
VISUM_INLINE uint32_t touched_by(uint32_t facing, int n)
{
    const uint32_t bits = n % 3 == 0 ? facing >> 31 : n % 3 == 2 ? facing << 31 : along_row(facing);
    return n / 3 == 1 ? along_column(bits) : bits;
}

/* Returns the new head of the warp's list. */
VISUM_INLINE uint32_t add_to_list(const canny_args *args, uint32_t head, uint32_t tile)
{
    const bool is_ours = visum_lane() == 0 && !visum_atomic_exchange32(&args->listed[tile], 1);
    if (is_ours)
        visum_atomic_exchange32(&args->next[tile], head);
    return visum_ballot(is_ours) ? tile : head;
}

/* Spreads the strong bits as far as they go in a tile, and lists the neighbours that they may go on
 * into. A tile that is on another warp's list is left to that, which has yet to read it. */
VISUM_INLINE uint32_t spread_in_tile(const canny_args *args, uint32_t tile, uint32_t head)
{
    uint32_t weak[9], strong[9], seeds = 0;
    VISUM_UNROLL
    for (int n = 0; n < 9; n++) {
        weak[n] = load_facing(args->weak, neighbour_of(args, tile, n), n);
        strong[n] = load_facing(args->strong, neighbour_of(args, tile, n), n);
    }
    VISUM_UNROLL
    for (int n = 0; n < 9; n++)
        seeds |= touched_by(strong[n], n);
    uint32_t grown = strong[4];
    VISUM_NO_UNROLL
    for (uint32_t next = seeds & weak[4]; visum_ballot(next != grown);
         next = along_column(along_row(grown)) & weak[4])
        grown = next | (((next + weak[4]) ^ weak[4]) &
                        weak[4]); /* a carry runs to the end of a row of bits */
    const uint32_t gained = grown & ~strong[4];
    if (gained)
        visum_atomic_or32(args->strong + ((uint64_t)tile * CANNY_SIDE + (uint32_t)visum_lane()),
                          gained);
    uint32_t reached = 0;
    VISUM_UNROLL
    for (int n = 0; n < 9; n++)
        if (n != 4 && visum_ballot(gained & touched_by(weak[n] & ~strong[n], n)))
            reached |= 1U << n;
    if (!reached)
        return head;
    visum_fence();
    visum_warp_barrier();
    VISUM_NO_UNROLL
    for (int n = 0; n < 9; n++)
        if (reached >> n & 1)
            head = add_to_list(args, head, neighbour_of(args, tile, n));
    return head;
}

/* The tile of a warp, or NO_TILE for one of the ring. */
VISUM_INLINE uint32_t own_tile(const canny_args *args)
{
    const uint32_t tile = (uint32_t)(visum_global_thread() >> 5), row = tile / args->grid.across;
    const uint32_t x = tile - row * args->grid.across, y = row % args->grid.down;
    return tile < args->tiles && x - 1 < args->grid.across - 2 && y - 1 < args->grid.down - 2
               ? tile
               : (uint32_t)NO_TILE;
}

VISUM_KERNEL(canny_spread, canny_args, CANNY_THREADS, 12)
{
    uint32_t tile = own_tile(&args), head = NO_TILE;
    VISUM_NO_UNROLL
    while (tile != NO_TILE) {
        tile = spread_in_tile(&args, tile, head);
        if (tile != NO_TILE && visum_lane() == 0) {
            head = visum_load_fresh32(&args.next[tile]);
            visum_fence();
            visum_atomic_exchange32(&args.listed[tile], 0);
            visum_fence();
        }
        head = visum_shuffle(head, 0);
        visum_warp_barrier();
    }
}

/* A warp writes 512 pixels of a row. */
VISUM_KERNEL(canny_write, canny_args, CANNY_THREADS, 8)
{
    enum { ROWS = CANNY_SIDE / WARPS };
    const tile_place tile = find_tile(&args.write_grid);
    const int64_t x = tile.x + visum_min32(16 * visum_lane(), tile.room);
    const int64_t index =
        ((tile.image * args.grid.down + (tile.y >> 5) + 1) * args.grid.across + (x >> 5) + 1) *
        CANNY_SIDE;
    uint32_t words[4 * ROWS];
    VISUM_UNROLL
    for (int i = 0; i < 4 * ROWS; i++) {
        const uint32_t bits =
            visum_load4(args.strong + index + (visum_warp() * ROWS + i / 4)) >> (x & 16);
        words[i] = ((bits >> i % 4 * 4 & 15) * 0x00204081 & 0x01010101) * 255;
    }
    visum_runs runs = visum_find_runs(&args.rule.frame.dst, tile, 1, visum_warp() * ROWS, 4, ROWS);
    visum_store_runs(&runs, words, 4, ROWS);
}
