#include "ops/filter/keys_simd.h"
#include "ops/filter/median_cpu.h"
#include "ops/filter/median_network.h"

VISUM_INLINE void take_two_rows(median_state *state, const uint8_t *from, int64_t pitch,
                                int64_t pixel_bytes, keys results[2], int side, int size)
{
    keys rows[2][5];
    VISUM_UNROLL
    for (int i = 0; i < 2 * side; i++)
        rows[i / side][i % side] = vu8_load(from + i / side * pitch + i % side * pixel_bytes);
    advance_median(state, rows, results, side, size);
}

VISUM_INLINE void run_networks(const cpu_tiles *tiles, const cpu_tile *tile, uint32_t flip,
                               int side, int size)
{
    const int64_t pixel_bytes = frame_pixel_bytes(&tiles->frame), bytes = tile->width * pixel_bytes;
    const int64_t pitch = tiles->pitch, stride = tiles->frame.dst.row_stride, height = tile->height;
    uint8_t *dst = tile_result_row(tiles, tile, 0);
    const uintptr_t next = tile_source_address(tiles, tile, height + side / 2);
    const int64_t src_stride = tiles->frame.src.row_stride;
    for (int64_t i = 0; i < bytes; i += VECTOR_BYTES) {
        const uint8_t *from = tile->staged + i;
        median_state state = {0};
        keys results[2];
        VISUM_UNROLL
        for (int turn = 0; turn < side / 2; turn++, from += 2 * pitch)
            take_two_rows(&state, from, pitch, pixel_bytes, results, side, size);
        for (int64_t row = 0; row < height; row += 2, from += 2 * pitch) {
            take_two_rows(&state, from, pitch, pixel_bytes, results, side, size);
            VISUM_UNROLL
            for (int64_t r = row; r < row + 2; r++) {
                prefetch(next, r * src_stride + i);
                prefetch((uintptr_t)dst, (r + height) * stride + i);
            }
            store_keys(dst + row * stride + i, results[0], bytes - i, flip, size);
            if (row + 1 < height)
                store_keys(dst + (row + 1) * stride + i, results[1], bytes - i, flip, size);
        }
    }
}

/* The greatest keys that no more than half of each window is below. */
VISUM_INLINE keys find_bit_by_bit(const cpu_tiles *tiles, const uint8_t *corner, int size)
{
    const int64_t side = tiles->frame.width, pixel_bytes = frame_pixel_bytes(&tiles->frame);
    const int16_t half = (int16_t)(side * side / 2);
    vu32 bit = vu32_splat(size == 2 ? 0x80008000 : 0x80000000), found = bit;
    for (int turn = 0; turn < 8 * size; turn++, bit >>= 1) {
        const vu32 trial = found ^ bit;
        vs16 below = {0}; /* both halves of a wide lane count alike */
        for (int64_t y = 0; y < side; y++)
            for (int64_t x = 0; x < side; x++) {
                const keys some = vu8_load(corner + y * tiles->pitch + x * pixel_bytes);
                below -= size == 2 ? (vs16)some < (vs16)trial : (vs16)((vs32)some < (vs32)trial);
            }
        found ^= bit & (vu32)(below <= half);
    }
    return (keys)found;
}

VISUM_INLINE void order_strip(const cpu_tiles *tiles, const cpu_tile *tile, int size)
{
    const int64_t bytes = tile->width * frame_pixel_bytes(&tiles->frame);
    const uint32_t flip = size == 2 ? key_flip(tiles->frame.type, false) : 0;
    for (int64_t row = 0; row < tile->staged_height; row++)
        stage_keys(tiles, tile, row, flip, size);
    if (tiles->frame.width == 3)
        run_networks(tiles, tile, flip, 3, size);
    else if (tiles->frame.width == 5)
        run_networks(tiles, tile, flip, 5, size);
    for (int64_t row = 0; size > 1 && tiles->frame.width > 5 && row < tile->height; row++)
        for (int64_t i = 0; i < bytes; i += VECTOR_BYTES)
            store_keys(tile_result_row(tiles, tile, row) + i,
                       find_bit_by_bit(tiles, tile->staged + row * tiles->pitch + i, size),
                       bytes - i, flip, size);
}

/* A strip stays in the cache, and fetches the next as it goes. */
static void order_tile(const cpu_tiles *tiles, const cpu_tile *tile)
{
    const int64_t side = tiles->frame.height, rows = 4 * side - 4;
    for (cpu_tile strip = *tile; strip.y < tile->y + tile->height; strip.y += rows) {
        strip.height = visum_min(rows, tile->y + tile->height - strip.y);
        strip.staged_height = strip.height + side - 1;
        if (tiles->frame.type == VISUM_U8)
            order_strip(tiles, &strip, 1);
        else if (tiles->frame.type == VISUM_F32)
            order_strip(tiles, &strip, 4);
        else
            order_strip(tiles, &strip, 2);
    }
}

/* Perreault and Hebert's method. Bin i of a histogram here counts the values up to i. */
typedef uint16_t bins __attribute__((vector_size(32)));

VISUM_INLINE int count_bins_up_to(const bins *counts, uint16_t limit)
{
#if defined(VISUM_ISA_avx2) || defined(VISUM_ISA_avx512)
    return __builtin_ctz((uint32_t)_mm256_movemask_epi8((__m256i)(*counts > limit))) / 2;
#else
    int count = 0;
    for (int i = 0; i < 16; i++)
        count += (*counts)[i] <= limit;
    return count;
#endif
}

typedef struct column_counts {
    bins *coarse; /* of each column; then, for each coarse bin, the fine ones of each column */
    int64_t columns;
} column_counts;

VISUM_INLINE void count_row(column_counts counts, const uint8_t *row, int64_t step, bool adds)
{
    static const uint16_t steps[32] = {[16] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    for (int64_t x = 0; x < counts.columns; x++) {
        const int high = row[x * step] >> 4, low = row[x * step] & 15;
        bins coarse, fine, *own = counts.coarse + (high + 1) * counts.columns + x;
        memcpy(&coarse, steps + 16 - high, sizeof coarse);
        memcpy(&fine, steps + 16 - low, sizeof fine);
        counts.coarse[x] += adds ? coarse : -coarse;
        *own += adds ? fine : -fine;
    }
}

/* A window's fine bins are brought up to date only when its median falls among them. */
static void find_medians(column_counts counts, int64_t side, uint8_t *dst, int64_t step)
{
    const uint16_t half = (uint16_t)(side * side / 2);
    bins coarse = {0}, fine[16];
    int64_t fine_at[16];
    for (int i = 0; i < 16; i++)
        fine_at[i] = -side;
    for (int64_t x = 0; x < side - 1; x++)
        coarse += counts.coarse[x];
    for (int64_t x = 0; x + side <= counts.columns; x++) {
        const bins window = coarse + counts.coarse[x + side - 1];
        const int high = count_bins_up_to(&window, half);
        const bins *columns = counts.coarse + (high + 1) * counts.columns;
        bins own = {0};
        if (2 * (x - fine_at[high]) > side) {
            for (int64_t i = 0; i < side; i++)
                own += columns[x + i];
        } else {
            own = fine[high];
            for (int64_t i = fine_at[high]; i < x; i++)
                own += columns[i + side] - columns[i];
        }
        fine[high] = own;
        fine_at[high] = x;
        dst[x * step] =
            (uint8_t)(16 * high +
                      count_bins_up_to(&own, (uint16_t)(half - (high ? window[high - 1] : 0))));
        coarse = window - counts.coarse[x];
    }
}

static void count_tile(const cpu_tiles *tiles, const cpu_tile *tile)
{
    const int64_t side = tiles->frame.width, channels = tiles->frame.channels;
    const uintptr_t skip = -(uintptr_t)tile->spare % sizeof(bins);
    const column_counts counts = {(bins *)(tile->spare + skip), tile->staged_width};
    for (int64_t row = 0; row < tile->staged_height; row++)
        stage_keys(tiles, tile, row, 0, 1);
    for (int64_t c = 0; c < channels; c++) {
        memset(counts.coarse, 0, (size_t)(counts.columns * COLUMN_COUNT_BYTES));
        for (int64_t row = 0; row < tile->staged_height; row++) {
            count_row(counts, tile->staged + row * tiles->pitch + c, channels, true);
            if (row >= side)
                count_row(counts, tile->staged + (row - side) * tiles->pitch + c, channels, false);
            if (row >= side - 1)
                find_medians(counts, side, tile_result_row(tiles, tile, row - side + 1) + c,
                             channels);
        }
    }
}

void VISUM_SIMD(visum_median_tile)(const void *context, int64_t index, int worker)
{
    const cpu_tiles *tiles = context;
    const cpu_tile tile = visum_find_cpu_tile(tiles, index, worker);
    if (median_counts(&tiles->frame))
        count_tile(tiles, &tile);
    else
        order_tile(tiles, &tile);
}
