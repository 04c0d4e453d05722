/* Canny's detector. Shared by C and CUDA.
 *
 * A first step marks the crests of the gradient in two maps of bits: weak, and strong. A second
 * spreads the strong bits through the weak ones. */
#ifndef VISUM_OPS_FILTER_CANNY_H
#define VISUM_OPS_FILTER_CANNY_H

#include "ops/filter/window.h"

typedef struct canny_rule {
    window_frame frame;
    /* The gradient: s16 for u8, and otherwise f32. With no data, it is taken from u8 in a 3x3
     * window. */
    visum_view dx, dy;
    int32_t squares;   /* whether the norm is L2 */
    int32_t low, high; /* strengths */
} canny_rule;

/* The neighbour that a crest must beat, and the opposite one. */
enum { TOWARDS_LEFT, TOWARDS_UP, TOWARDS_UP_LEFT, TOWARDS_UP_RIGHT };

typedef struct slope {
    int32_t strength; /* for u8 the norm or its square; otherwise the bits of that, as a float */
    int32_t direction;
} slope;

/* tan(22.5 degrees) is 13573 / 32768, as in OpenCV. The products are split so that they are exact
 * for whole numbers of 16 bits. */
VISUM_INLINE int32_t direction_of(float dx, float dy)
{
    const float x = visum_fabsf(dx), y = visum_fabsf(dy);
    const bool is_level =
        256 * (128 * y - 53 * x)<5 * x, is_upright = 256 * (128 * y - 309 * x)> 5 * x;
    return is_level               ? TOWARDS_LEFT
           : is_upright           ? TOWARDS_UP
           : (dx < 0) == (dy < 0) ? TOWARDS_UP_LEFT
                                  : TOWARDS_UP_RIGHT;
}

VISUM_INLINE slope slope_of_integers(int32_t dx, int32_t dy, bool squares)
{
    const int32_t x = dx < 0 ? -dx : dx, y = dy < 0 ? -dy : dy;
    const slope found = {squares ? x * x + y * y : x + y, direction_of((float)dx, (float)dy)};
    return found;
}

VISUM_INLINE slope slope_of_floats(float dx, float dy, bool squares)
{
    const float norm = squares ? dx * dx + dy * dy : visum_fabsf(dx) + visum_fabsf(dy);
    const slope found = {norm >= 0 ? (int32_t)visum_float_bits(norm) : 0, direction_of(dx, dy)};
    return found;
}

/* From the top left of a 3x3 window of bytes. */
VISUM_INLINE slope slope_of_bytes(const uint8_t *top, const uint8_t *middle, const uint8_t *bottom,
                                  int64_t step, bool squares)
{
    const int32_t falling = bottom[2 * step] - top[0], rising = top[2 * step] - bottom[0];
    return slope_of_integers(falling + rising + 2 * (middle[2 * step] - middle[0]),
                             falling - rising + 2 * (bottom[step] - top[step]), squares);
}

VISUM_INLINE slope slope_of_gradient(const uint8_t *dx, const uint8_t *dy, int64_t index,
                                     bool of_bytes, bool squares)
{
    return of_bytes
               ? slope_of_integers(((const int16_t *)dx)[index], ((const int16_t *)dy)[index],
                                   squares)
               : slope_of_floats(((const float *)dx)[index], ((const float *)dy)[index], squares);
}

VISUM_INLINE slope steeper(slope earlier, slope later)
{
    const slope found = {visum_max32(earlier.strength, later.strength),
                         later.strength > earlier.strength ? later.direction : earlier.direction};
    return found;
}

/* On a plateau, the first pixel along a row or a column wins. */
VISUM_INLINE bool is_crest(slope own, int32_t before, int32_t after)
{
    return (own.strength > before) & (own.strength > after - (own.direction < TOWARDS_UP_LEFT));
}

/* From a pixel to the neighbour before it. */
VISUM_INLINE int64_t offset_before(int32_t direction, int64_t pitch)
{
    return (direction == TOWARDS_LEFT ? 0 : -pitch) + (direction == TOWARDS_UP         ? 0
                                                       : direction == TOWARDS_UP_RIGHT ? 1
                                                                                       : -1);
}

/* On the GPU the maps are tiles of 32 words, with a ring of empty tiles around each image. */
enum { CANNY_THREADS = 128, CANNY_SIDE = 32 };

typedef struct canny_args {
    canny_rule rule;
    tile_grid grid; /* with that ring */
    tile_grid write_grid;
    uint32_t tiles;
    uint32_t *weak, *strong;
    uint32_t *listed,
        *next; /* for each tile: whether a warp has it on its list, and what follows */
} canny_args;

#endif
