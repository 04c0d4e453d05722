/* Any 3x3 kernel on u8 with CHANNELS channels. A thread takes a word of each of some rows. */
#include "ops/filter/linear.h"
#include "ops/filter/tile_device.h"

enum { SPAN = 4 + 2 * CHANNELS, PITCH = 128 + 2 * 16, AT_ONCE = 4 };

/* A byte in the low bits of 2^23 becomes a float with no conversion, which is slow. */
VISUM_INLINE void read_row(float values[SPAN], const uint8_t *own)
{
    VISUM_UNROLL
    for (int i = 0; i < SPAN; i++) {
        const int byte = i - CHANNELS + 4;
        const uint32_t word = ((const uint32_t *)own)[byte / 4 - 1];
        values[i] =
            visum_float_from_bits(visum_permute(word, 0x4b000000, 0x7440 + (uint32_t)byte % 4)) -
            8388608.0F;
    }
}

VISUM_INLINE void store_rows(visum_runs *runs, const float *sums, visum_type type)
{
    const int size = visum_sample_size(type);
    uint32_t words[4 * AT_ONCE];
    VISUM_UNROLL
    for (int e = 0; e < 4 * AT_ONCE; e += 4) {
        uint32_t bits[4];
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            bits[i] = type == VISUM_U8 ? visum_round_to_u8(sums[e + i])
                                       : visum_sample_bits(sums[e + i], type);
        VISUM_UNROLL
        for (int i = 0; i < size; i++)
            words[e / 4 * size + i] =
                size == 1   ? visum_join_bytes(bits[0], bits[1], bits[2], bits[3], 0)
                : size == 2 ? visum_permute(bits[2 * i & 3], bits[(2 * i + 1) & 3], 0x5410)
                            : bits[i];
    }
    visum_store_runs(runs, words, size, AT_ONCE);
}

VISUM_KERNEL(KERNEL, small_kernel_args, SMALL_THREADS, 6)
{
    const tile_place tile = stage_tile(&args.frame, &args.plan);
    const int size = visum_sample_size(args.frame.dst_type);
    const uint8_t *own =
        visum_shared() + (visum_warp() * SMALL_ROWS * PITCH + 16 + 4 * visum_lane());
    visum_runs runs =
        visum_find_runs(&args.frame.dst, tile, size, visum_warp() * SMALL_ROWS, size, SMALL_ROWS);
    float rows[AT_ONCE + 2][SPAN];
    read_row(rows[AT_ONCE], own);
    read_row(rows[AT_ONCE + 1], own + PITCH);
    VISUM_NO_UNROLL
    for (int32_t first = 0; first < SMALL_ROWS; first += AT_ONCE, own += AT_ONCE * PITCH) {
        float sums[4 * AT_ONCE];
        VISUM_UNROLL
        for (int i = 0; i < 2 * SPAN; i++)
            rows[i / SPAN][i % SPAN] = rows[AT_ONCE + i / SPAN][i % SPAN];
        VISUM_UNROLL
        for (int r = 2; r < AT_ONCE + 2; r++)
            read_row(rows[r], own + (int32_t)(r * PITCH));
        VISUM_UNROLL
        for (int e = 0; e < 4 * AT_ONCE; e++) {
            float sum = 0;
            VISUM_UNROLL
            for (int k = 0; k < 9; k++)
                sum += args.taps[k] * rows[e / 4 + k % 3][e % 4 + k / 3 * CHANNELS];
            sums[e] = sum * args.scale + args.delta;
        }
        VISUM_WITH_SAMPLE_TYPE(args.frame.dst_type, store_rows, &runs, sums);
    }
}
