/* The part of warp.cu that finds the box of the source that a tile reads.
 *
 * A turned row crosses many lines of the cache, so a block first copies the box that a matrix takes
 * its tile to into shared memory, if that has room. */
#ifndef VISUM_OPS_GEOMETRY_WARP_BOX_H
#define VISUM_OPS_GEOMETRY_WARP_BOX_H

#include "cuda/runs.h"
#include "ops/geometry/warp.h"

#define KIND_OF(args) (CHANNELS ? KIND : (args)->kind)

enum { ROWS = WARP_TILE_ROWS / (WARP_THREADS / 32), REACH = (TAPS - 1) / 2 };

/* Where the first tap of a pixel may lie to be read from `corner`, which is pixel (x, y). */
typedef struct source_box {
    const uint8_t *corner;
    int32_t stride;
    int32_t x, y, width, height;
} source_box;

VISUM_INLINE int32_t pixel_bytes_of(const warp_args *args)
{
    return CHANNELS ? CHANNELS : args->channels * visum_sample_size(args->type);
}

/* Whole words stay inside a row this far from its ends. It is empty past the sides that
 * fix_coordinate() can count. */
VISUM_INLINE source_box whole_source(const warp_args *args, int64_t image)
{
    const int32_t margin = CHANNELS ? (2 + CHANNELS) / (CHANNELS + !CHANNELS) : 0,
                  stride = (int32_t)args->src.row_stride;
    const source_box box = {visum_row(&args->src, image, 0) + (int32_t)(margin * CHANNELS),
                            stride,
                            margin,
                            0,
                            stride == args->src.row_stride &&
                                    visum_max(args->src.width, args->src.height) < 1 << 21
                                ? visum_max32((int32_t)args->src.width - TAPS + 1 - 2 * margin, 0)
                                : 0,
                            visum_max32((int32_t)args->src.height - TAPS + 1, 0)};
    return box;
}

/* For a whole warp: the least and the greatest of four lanes' whole positions. */
VISUM_INLINE void find_range(int32_t *least, int32_t *most, float value)
{
    *least = *most = (int32_t)visum_floorf(tame(value));
    VISUM_UNROLL
    for (int lanes = 1; lanes <= 2; lanes++) {
        *least = visum_min32(*least, (int32_t)visum_shuffle_xor((uint32_t)*least, lanes));
        *most = visum_max32(*most, (int32_t)visum_shuffle_xor((uint32_t)*most, lanes));
    }
}

VISUM_INLINE void copy_box(const uint8_t *from, int64_t stride, int32_t pitch, int32_t chunks,
                           int32_t rows, bool is_aligned)
{
    enum { LOADS = 5 };
    const uint32_t reciprocal = (uint32_t)(1048576.0F / (float)chunks) + 1;
    VISUM_NO_UNROLL
    for (int32_t first = visum_thread(); first < chunks * rows; first += LOADS * WARP_THREADS) {
        visum_words4 loaded[LOADS];
        int32_t places[LOADS];
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++) {
            const int32_t index = first + i * WARP_THREADS,
                          row = (int32_t)((uint32_t)index * reciprocal >> 20),
                          byte = 16 * (index - row * chunks);
            places[i] = WARP_TERMS_BYTES + row * pitch + byte;
            if (index < chunks * rows)
                loaded[i] = visum_load_chunk(from + row * stride + byte, is_aligned);
        }
        visum_keep_order();
        VISUM_UNROLL
        for (int i = 0; i < LOADS; i++)
            if (first + i * WARP_THREADS < chunks * rows)
                *(visum_words4 *)(visum_shared() + places[i]) = loaded[i];
    }
}

/* A warp that runs along the rows meets no bank twice if all rows start in the same bank. Any other
 * needs them spread. */
VISUM_INLINE int32_t choose_pitch(const warp_matrix *matrix, int32_t bytes, int32_t rows,
                                  int32_t room)
{
    const int32_t banked = (bytes + 127) & ~127;
    return visum_fabsf(matrix->at[3]) <= visum_fabsf(matrix->at[0]) && banked * rows <= room
               ? banked
               : bytes | 16;
}

/* For the whole block. Returns false if there is no room. */
VISUM_INLINE bool stage_box(source_box *box, const warp_args *args, const warp_matrix *matrix,
                            tile_place tile)
{
    const position corner = map_position(
        args, matrix, tile.image, (int32_t)tile.x + (visum_lane() & 1) * 31,
        (int32_t)tile.y + (visum_lane() >> 1 & 1) * (WARP_TILE_ROWS - 1), KIND_OF(args));
    const int32_t pixel_bytes = pixel_bytes_of(args),
                  row_bytes = (int32_t)args->src.width * pixel_bytes;
    const bool is_aligned = !(visum_row_alignment(&args->src) & 15);
    int32_t left, right, top, bottom;
    find_range(&left, &right, corner.x);
    find_range(&top, &bottom, corner.y);
    left = visum_clamp32(left - REACH, is_aligned ? 0 : 16, (int32_t)args->src.width);
    top = visum_max32(top - REACH, 0);
    right = visum_clamp32(right + 1 + TAPS - REACH, 0, (int32_t)args->src.width);
    bottom = visum_min32(bottom + 1 + TAPS - REACH, (int32_t)args->src.height);
    const int32_t first = left * pixel_bytes & ~15,
                  end =
                      visum_min32(right * pixel_bytes + 15, row_bytes - (is_aligned ? 0 : 4)) & ~15;
    const int32_t chunks = (end - first) >> 4, rows = bottom - top,
                  room = args->shared_bytes - WARP_TERMS_BYTES - 16;
    if (chunks > 128 || rows > 256 || right - left > 256)
        return false;
    const int32_t pitch =
        chunks > 0 && rows > 0 ? choose_pitch(matrix, end - first, rows, room) : 0;
    if (pitch * rows > room)
        return false;
    if (CHANNELS && visum_thread() < WARP_TILE_ROWS) {
        const row_terms terms = find_row_terms(matrix, (int32_t)tile.y + visum_thread());
        float *own = (float *)visum_shared() + visum_thread();
        own[0] = terms.x;
        own[WARP_TILE_ROWS] = terms.y;
        own[(int32_t)(2 * WARP_TILE_ROWS)] = terms.w;
    }
    if (chunks > 0 && rows > 0 && is_aligned)
        copy_box(visum_row(&args->src, tile.image, top) + first, args->src.row_stride, pitch,
                 chunks, rows, true);
    else if (chunks > 0 && rows > 0)
        copy_box(visum_row(&args->src, tile.image, top) + first, args->src.row_stride, pitch,
                 chunks, rows, false);
    visum_barrier();
    const source_box staged = {
        visum_shared() + (WARP_TERMS_BYTES + left * pixel_bytes - first),
        pitch,
        left,
        top,
        visum_max32(
            visum_min32(right, (int32_t)((uint32_t)visum_max32(end, 0) / (uint32_t)pixel_bytes)) -
                left - TAPS + 1,
            0),
        rows > 0 ? visum_max32(rows - TAPS + 1, 0) : 0};
    *box = staged;
    return true;
}

#endif
