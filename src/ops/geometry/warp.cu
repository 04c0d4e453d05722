/* A warp with TAPS a side, whose positions are of KIND: of u8 with CHANNELS channels, or with none
 * of any samples, unless their TYPE and the SAMPLES in a pixel are given. A thread takes a pixel in
 * each of some rows. Pixels whose taps lie outside the tile's box are left to the definition. */
#if CHANNELS || defined(TYPE)
#define IS_SPECIAL true
#else
#define IS_SPECIAL false
#endif

#if CHANNELS
#include "ops/geometry/warp_bytes.h"
#else
#include "ops/geometry/warp_samples.h"
#endif

/* The pixels left out mostly lie along an edge, and a few lanes would take long over them. So they
 * are dealt out along a slope that edges seldom have. */
VISUM_INLINE int32_t dealt_column(int32_t row)
{
    return (visum_lane() + 13 * row) & 31;
}

VISUM_INLINE uint32_t deal_out(uint32_t left_out)
{
    uint32_t dealt = 0;
    VISUM_UNROLL
    for (int row = 0; row < ROWS; row++)
        dealt |= visum_shuffle(left_out, dealt_column(row)) & 1U << row;
    return dealt;
}

/* For a whole warp, whose lanes have a bit for each of their rows that is left out. */
VISUM_INLINE void warp_by_definition(const warp_args *args, const warp_matrix *matrix,
                                     tile_place tile, uint32_t left_out)
{
    const visum_type type = CHANNELS ? VISUM_U8 : args->type;
    const int32_t channels = CHANNELS ? CHANNELS : args->channels;
    visum_warp_barrier(); /* since other lanes may have stored to these pixels */
    VISUM_NO_UNROLL
    for (left_out = deal_out(left_out); left_out; left_out &= left_out - 1) {
        const int32_t bit = (int32_t)(visum_float_bits((float)(left_out & (0 - left_out))) >> 23) -
                            127,
                      row = ROWS * visum_warp() + bit, column = dealt_column(bit);
        if (row >= tile.height || column >= tile.room)
            continue;
        const int32_t x = (int32_t)tile.x + column, y = (int32_t)tile.y + row;
        uint32_t bits[4] = {0, 0, 0, 0};
        sample_pixel(bits, args, tile.image,
                     map_position(args, matrix, tile.image, x, y, KIND_OF(args)), TAPS, type,
                     channels);
        VISUM_UNROLL
        for (int c = 0; c < 4; c++)
            if (c < channels)
                visum_write_bits(visum_row(&args->dst, tile.image, y), (int32_t)(x * channels + c),
                                 type, bits[c]);
    }
}

VISUM_INLINE void warp_tile(const warp_args *args)
{
    const tile_place tile = find_tile(&args->grid);
    warp_matrix matrix;
    VISUM_UNROLL
    for (int i = 0; i < 9; i++)
        matrix.at[i] = args->matrices
                           ? visum_float_from_bits(visum_load4(&args->matrices[tile.image].at[i]))
                           : args->matrix.at[i];
    source_box box;
    uint32_t left_out = 0;
    const bool is_staged = !reads_maps(KIND_OF(args)) && stage_box(&box, args, &matrix, tile);
    if (IS_SPECIAL && is_staged) {
        left_out = warp_from_box(args, &matrix, tile, &box, true);
    } else {
        if (!is_staged)
            box = whole_source(args, tile.image);
        left_out = warp_from_box(args, &matrix, tile, &box, is_staged);
    }
    if (visum_ballot(left_out))
        warp_by_definition(args, &matrix, tile, left_out);
}

VISUM_KERNEL(KERNEL, warp_args, WARP_THREADS,
             CHANNELS &&KIND < WARP_MAPS ? 7
             : IS_SPECIAL                ? 6
             : TAPS == 8                 ? 3
                                         : 5)
{
#ifdef TYPE
    warp_args known = args;
    known.type = TYPE;
    known.channels = SAMPLES;
    warp_tile(&known);
#else
    warp_tile(&args);
#endif
}
