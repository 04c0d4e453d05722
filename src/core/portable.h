/* What C and CUDA code share: the way to declare a function for both, exact mathematics, views as
 * kernels see them, borders and saturation. Keep to the subset of C that is also C++. */
#ifndef VISUM_CORE_PORTABLE_H
#define VISUM_CORE_PORTABLE_H

#include <stdbool.h>
#include <stdint.h>

#include <visum/image.h>

#if defined(__NVCC__)
#define VISUM_INLINE static __device__ __forceinline__
#define VISUM_TABLE static const __device__
#define VISUM_MATH(name) name
#elif defined(__CUDA__)
#define VISUM_INLINE static inline __attribute__((device, always_inline))
#define VISUM_TABLE static const __attribute__((device))
#define VISUM_MATH(name) __builtin_##name
#elif defined(VISUM_SANITIZED)
/* Under the sanitizers, the specialised copies would take minutes to compile. */
#define VISUM_INLINE static inline __attribute__((unused))
#define VISUM_TABLE __attribute__((unused)) static const
#define VISUM_MATH(name) __builtin_##name
#else
/* Always inlined, so that constant arguments specialise a function as a template would. */
#define VISUM_INLINE static inline __attribute__((always_inline, unused))
#define VISUM_TABLE __attribute__((unused)) static const
#define VISUM_MATH(name) __builtin_##name
#endif

/* Before a loop whose count is a constant, so that the arrays it indexes stay in registers. */
#if defined(__NVCC__)
#define VISUM_UNROLL _Pragma("unroll")
#define VISUM_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDA__)
/* Plain "unroll" would split a loop before its function is inlined and its count known. */
#define VISUM_UNROLL _Pragma("clang loop unroll(full)")
#define VISUM_NO_UNROLL _Pragma("unroll 1")
#elif defined(__clang__) || defined(VISUM_STANDIN)
#define VISUM_UNROLL
#define VISUM_NO_UNROLL
#else
#define VISUM_UNROLL _Pragma("GCC unroll 16")
#define VISUM_NO_UNROLL _Pragma("GCC unroll 1")
#endif

/* Before a loop that the compiler is to vectorise, whose turns do not depend on one another. */
#if defined(__clang__)
#define VISUM_INDEPENDENT
#else
#define VISUM_INDEPENDENT _Pragma("GCC ivdep")
#endif

__extension__ typedef unsigned __int128 visum_u128;

/* Only correctly rounded functions belong here: others differ between libm and the GPU. */

VISUM_INLINE double visum_sqrtd(double x)
{
    return VISUM_MATH(sqrt)(x);
}

VISUM_INLINE float visum_sqrtf(float x)
{
    return VISUM_MATH(sqrtf)(x);
}

VISUM_INLINE double visum_rint(double x)
{
    return VISUM_MATH(rint)(x);
}

VISUM_INLINE float visum_rintf(float x)
{
    return VISUM_MATH(rintf)(x);
}

VISUM_INLINE float visum_fabsf(float x)
{
    return VISUM_MATH(fabsf)(x);
}

VISUM_INLINE float visum_floorf(float x)
{
    return VISUM_MATH(floorf)(x);
}

VISUM_INLINE double visum_floor(double x)
{
    return VISUM_MATH(floor)(x);
}

VISUM_INLINE float visum_fmaxf(float a, float b)
{
    return VISUM_MATH(fmaxf)(a, b);
}

/* Baseline x86-64 must emulate it, slowly. */
VISUM_INLINE float visum_fmaf(float a, float b, float c)
{
#if defined(_WIN32) && !defined(__FMA__)
    /* MinGW's rounds wrongly. The product is exact in a double, and a sum that is not is moved to
     * its odd neighbour, after which rounding it again does no harm. */
    const double product = (double)a * b, sum = product + c, part = sum - product,
                 error = (product - (sum - part)) + (c - part);
    union {
        double real;
        uint64_t bits;
    } odd = {sum};
    if (error < 0 || error > 0)
        odd.bits = (odd.bits - ((error < 0) != (sum < 0))) | 1;
    return (float)odd.real;
#else
    return VISUM_MATH(fmaf)(a, b, c);
#endif
}

VISUM_INLINE bool visum_is_finite(double x)
{
    return VISUM_MATH(fabs)(x) <= 1.7976931348623157e308;
}

/* By a positive factor. A finite value stays finite. */
VISUM_INLINE double visum_scale_saturating(double value, double factor)
{
    const double largest = 0x1.fffffffffffffp1023, result = value * factor;
    if (visum_is_finite(result) || !visum_is_finite(value))
        return result;
    return value < 0 ? -largest : largest;
}

VISUM_INLINE float visum_float_from_bits(uint32_t bits)
{
    union {
        uint32_t bits;
        float value;
    } pun;
    pun.bits = bits;
    return pun.value;
}

VISUM_INLINE uint32_t visum_float_bits(float value)
{
    union {
        uint32_t bits;
        float value;
    } pun;
    pun.value = value;
    return pun.bits;
}

VISUM_INLINE double visum_double_from_bits(uint64_t bits)
{
    union {
        uint64_t bits;
        double value;
    } pun;
    pun.bits = bits;
    return pun.value;
}

VISUM_INLINE uint64_t visum_double_bits(double value)
{
    union {
        uint64_t bits;
        double value;
    } pun;
    pun.value = value;
    return pun.bits;
}

VISUM_INLINE int32_t visum_count_bits(uint32_t word)
{
#ifdef __NVCC__
    return __popc(word);
#else
    return __builtin_popcount(word);
#endif
}

/* The place of the lowest bit that is set; 32 if none is. */
VISUM_INLINE int32_t visum_lowest_bit(uint32_t word)
{
    return visum_count_bits(~word & (word - 1));
}

/* Keeps clang from seeing where a value comes from. Of a kernel's argument that stands in for a
 * load, it would choose between the two addresses, and copy all the arguments to local memory for
 * that. */
VISUM_INLINE uint32_t visum_in_register(uint32_t value)
{
#if defined(__CUDA__)
    asm("" : "+r"(value));
#endif
    return value;
}

/* For a pointer that steps through an unrolled loop. clang would keep one for every turn. */
VISUM_INLINE const uint8_t *visum_single_pointer(const uint8_t *pointer)
{
#if defined(__CUDA__)
    asm("" : "+l"(pointer));
#endif
    return pointer;
}

VISUM_INLINE int32_t visum_min32(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

VISUM_INLINE int32_t visum_max32(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

VISUM_INLINE int32_t visum_clamp32(int32_t x, int32_t low, int32_t high)
{
    return visum_min32(visum_max32(x, low), high);
}

VISUM_INLINE int64_t visum_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

VISUM_INLINE int64_t visum_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

VISUM_INLINE int64_t visum_clamp(int64_t x, int64_t low, int64_t high)
{
    return visum_min(visum_max(x, low), high);
}

VISUM_INLINE int64_t visum_div_up(int64_t x, int64_t unit)
{
    return (x + unit - 1) / unit;
}

VISUM_INLINE int64_t visum_round_up(int64_t x, int64_t unit)
{
    return visum_div_up(x, unit) * unit;
}

/* Rounds to nearest, ties to even, and saturates to 0..max. NaN becomes 0. */
VISUM_INLINE int32_t visum_narrow_unsigned(float x, float max)
{
    return (int32_t)visum_rintf(x > 0 ? (x < max ? x : max) : 0);
}

VISUM_INLINE int32_t visum_narrow_s16(float x)
{
    return (int32_t)visum_rintf(x > -32768 ? (x < 32767 ? x : 32767) : x < 0 ? -32768 : 0);
}

/* Interleaved images with no gap between pixels: all that a kernel needs of a visum_image. */
typedef struct visum_view {
    uint8_t *data;
    int64_t width, height, batch;
    int64_t row_stride, batch_stride;
} visum_view;

VISUM_INLINE uint8_t *visum_row(const visum_view *view, int64_t image, int64_t y)
{
    return view->data + image * view->batch_stride + y * view->row_stride;
}

/* Divides a number below 2^31 by a multiplication. */
typedef struct visum_divisor {
    uint32_t multiplier, shift;
} visum_divisor;

/* The tiles of each image, for a kernel whose blocks take one each. */
typedef struct tile_grid {
    uint32_t across, down;
    visum_divisor by_across, by_down;
    visum_size tile, last; /* the size of each, and what the image has of the last ones */
} tile_grid;

/* The position in 0..size-1 that stands for position i, however far outside that lies; -1 for the
 * constant border. */
VISUM_INLINE int64_t visum_border_index(int64_t i, int64_t size, visum_border border)
{
    if (i >= 0 && i < size)
        return i;
    if (border == VISUM_BORDER_CONSTANT)
        return -1;
    if (border == VISUM_BORDER_REPLICATE || size == 1)
        return i < 0 ? 0 : size - 1;
    const int64_t repeats_edge = border == VISUM_BORDER_REFLECT;
    const int64_t period = border == VISUM_BORDER_WRAP ? size : 2 * (size - 1 + repeats_edge);
    /* Division is slow on a GPU, and only images smaller than their border need it. */
    if (i < -period || i >= 2 * period)
        i %= period;
    i += i < 0 ? period : i >= period ? -period : 0;
    return i < size ? i : period - repeats_edge - i;
}

#endif
