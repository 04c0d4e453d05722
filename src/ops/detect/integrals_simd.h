/* The integral images of a tile on the CPU. They wrap around. */
#ifndef VISUM_OPS_DETECT_INTEGRALS_SIMD_H
#define VISUM_OPS_DETECT_INTEGRALS_SIMD_H

#include "ops/detect/detect_cpu.h"
#include "simd/samples.h"

enum { ROW_ENTRIES = CPU_TILE_MAX_WIDTH + 32 };

/* Entry x of `sums` gets the sum of the first x pixels, or of their squares. */
VISUM_INLINE void sum_along(uint32_t *sums, const uint8_t *pixels, int32_t count, bool squares)
{
    vs32 carry = {0};
    for (int32_t x = 0; x < count; x += LANES32) {
        const vs32 own = vs32_load_u8(pixels + x),
                   terms = squares ? vs32_dot2((vs16)own, (vs16)own) : own;
        const vs32 running = vs32_running_sum(terms);
        vu32_store(sums + x, (vu32)(carry + running - terms));
        carry += running[LANES32 - 1];
    }
}

VISUM_INLINE void add_to_row(uint32_t *row, const uint32_t *above, const uint32_t *sums,
                             int32_t count, const tile_layout *layout)
{
    const int32_t odd = layout->step == 2 ? layout->odd : LANES32, step = layout->step;
    for (int32_t x = 0; x < count; x += 2 * LANES32) {
        const vs32 first = (vs32)vu32_load(sums + x), second = (vs32)vu32_load(sums + x + LANES32);
        const int32_t at = x >> (step - 1);
        vu32_store(row + at,
                   vu32_load(above + at) + (vu32)(step == 2 ? vs32_even(first, second) : first));
        vu32_store(row + at + odd, vu32_load(above + at + odd) +
                                       (vu32)(step == 2 ? vs32_odd(first, second) : second));
    }
}

/* The tilted integral is the difference of the rows' sums added up along both diagonals. What a
 * diagonal starts from cancels in the sum of any rectangle, so it is 0 at the tile's edges. */
typedef struct diagonals {
    uint32_t rising[ROW_ENTRIES + CPU_TILE_MAX_HEIGHT], falling[ROW_ENTRIES + CPU_TILE_MAX_HEIGHT];
} diagonals;

/* Turns a row's sums, which have an entry before their first, into its tilted entries. */
static inline void tilt_row(uint32_t *tilted, diagonals *along, const uint32_t *sums, int32_t count,
                            int32_t y)
{
    uint32_t *rising = along->rising + y, *falling = along->falling + CPU_TILE_MAX_HEIGHT - y;
    for (int32_t x = 0; x < count; x += LANES32) {
        const vu32 up = vu32_load(rising + x) + vu32_load(sums + x),
                   down = vu32_load(falling + x) + vu32_load(sums + x - 1);
        vu32_store(rising + x, up);
        vu32_store(falling + x, down);
        vu32_store(tilted + x, up - down);
    }
}

/* Of `size` pixels. `squares` may be NULL. */
static inline void integrate_tile(uint32_t *entries, uint32_t *squares, const uint8_t *pixels,
                                  int64_t stride, visum_size size, const tile_layout *layout)
{
    const int64_t pitch = layout->pitch;
    const int32_t count = (int32_t)visum_round_up(size.width + 1, (int64_t)2 * LANES32);
    _Alignas(64) uint32_t padded[16 + ROW_ENTRIES], tilted[ROW_ENTRIES];
    uint32_t *sums = padded + 16;
    diagonals along;
    sums[-1] = 0;
    memset(entries, 0, (size_t)pitch * sizeof *entries);
    memset(entries + layout->tilted, 0, (size_t)pitch * sizeof *entries);
    memset(squares ? squares : entries, 0, (size_t)pitch * sizeof *entries);
    memset(&along, 0, sizeof along);
    for (int32_t y = 1; y <= size.height; y++, pixels += stride) {
        sum_along(sums, pixels, count, false);
        add_to_row(entries + y * pitch, entries + (y - 1) * pitch, sums, count, layout);
        if (layout->tilted) {
            tilt_row(tilted, &along, sums, count, y);
            add_to_row(entries + layout->tilted + y * pitch, entries, tilted, count, layout);
        }
        if (squares) {
            sum_along(sums, pixels, count, true);
            add_to_row(squares + y * pitch, squares + (y - 1) * pitch, sums, count, layout);
        }
    }
}

#endif
