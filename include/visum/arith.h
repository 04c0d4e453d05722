/* Arithmetic on each element, by name or as an expression that runs in one pass. Every device gives
 * the same bytes, except in a sum of floats. docs/expressions.md has the language and its rules.
 *
 * An operand is an image of any type but u64, or a visum_scalar(). Images have one size, except
 * that one pixel stands for any size, one channel for any number, and one image for any batch.
 * Nothing is rounded or saturated until the result is stored. A result may be the very view that an
 * input is.
 *
 * `mask` is NULL, or u8 with one channel. Where it is 0, a result keeps what it held.
 * NULL options mean all defaults. */
#ifndef VISUM_ARITH_H
#define VISUM_ARITH_H

#include <visum/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An operand that is the same at every pixel: one number, or one for each channel. The values lie
 * in host memory, and are consumed by each call that is given it. */
VISUM_API visum_image visum_scalar(const double *values, int64_t count);

typedef struct visum_arith_options {
    uint32_t size;
    /* The result's type. By default, VISUM_AUTO, that of the images, which must then have one. */
    visum_type dtype;
} visum_arith_options;

VISUM_API void visum_arith_init(visum_arith_options *options, size_t size);

static inline visum_arith_options visum_arith_defaults(void)
{
    visum_arith_options options;
    visum_arith_init(&options, sizeof options);
    return options;
}

/* Expressions. */

typedef struct visum_binding {
    const char *name;
    const visum_image *value;
} visum_binding;

/* Computes a text such as "0.7*a + 0.3*b" or "sum(abs(a - b) > t)". There is a binding for each of
 * its variables, and a result for each part between commas. A reduction's result is a vector with a
 * value for each channel, f64 or s64, which may lie wherever <visum/stats.h> allows. Images of
 * several types may be mixed. What is compiled is cached, by the text and the operands' types. */
VISUM_API visum_status visum_evaluate(visum_stream *stream, const char *text,
                                      const visum_binding *bindings, int64_t binding_count,
                                      const visum_image *mask, const visum_image *const *results,
                                      int64_t result_count, const visum_arith_options *options);

/* An expression as an operation of <visum/ops.h>, to learn the shapes of its results and to run it
 * with no parsing. Its inputs are the variables, as they first appear, and then the mask; its
 * options are visum_arith_options. Any thread may use it. */
typedef struct visum_expression visum_expression;

VISUM_API visum_status visum_expression_create(visum_expression **expression, const char *text);
VISUM_API const visum_op *visum_expression_op(const visum_expression *expression);
VISUM_API void visum_expression_destroy(visum_expression *expression);

/* Named operations. */

VISUM_API visum_status visum_add(visum_stream *stream, const visum_image *a, const visum_image *b,
                                 const visum_image *mask, const visum_image *dst,
                                 const visum_arith_options *options);
VISUM_API visum_status visum_subtract(visum_stream *stream, const visum_image *a,
                                      const visum_image *b, const visum_image *mask,
                                      const visum_image *dst, const visum_arith_options *options);
VISUM_API visum_status visum_absdiff(visum_stream *stream, const visum_image *a,
                                     const visum_image *b, const visum_image *mask,
                                     const visum_image *dst, const visum_arith_options *options);

/* These two skip NaN. */
VISUM_API visum_status visum_minimum(visum_stream *stream, const visum_image *a,
                                     const visum_image *b, const visum_image *mask,
                                     const visum_image *dst, const visum_arith_options *options);
VISUM_API visum_status visum_maximum(visum_stream *stream, const visum_image *a,
                                     const visum_image *b, const visum_image *mask,
                                     const visum_image *dst, const visum_arith_options *options);

/* a to the power b. A negative a gives NaN, or integer 0, unless b is whole. */
VISUM_API visum_status visum_pow(visum_stream *stream, const visum_image *a, const visum_image *b,
                                 const visum_image *mask, const visum_image *dst,
                                 const visum_arith_options *options);
VISUM_API visum_status visum_abs(visum_stream *stream, const visum_image *src,
                                 const visum_image *mask, const visum_image *dst,
                                 const visum_arith_options *options);

/* By default, integers give f32, or f64 if they have 32 bits or more. */
VISUM_API visum_status visum_sqrt(visum_stream *stream, const visum_image *src,
                                  const visum_image *mask, const visum_image *dst,
                                  const visum_arith_options *options);
VISUM_API visum_status visum_exp(visum_stream *stream, const visum_image *src,
                                 const visum_image *mask, const visum_image *dst,
                                 const visum_arith_options *options);
VISUM_API visum_status visum_log(visum_stream *stream, const visum_image *src,
                                 const visum_image *mask, const visum_image *dst,
                                 const visum_arith_options *options);

/* Integers alone. A shift to the left saturates, as a product does; a negative count is 0. */
VISUM_API visum_status visum_bitwise_and(visum_stream *stream, const visum_image *a,
                                         const visum_image *b, const visum_image *mask,
                                         const visum_image *dst,
                                         const visum_arith_options *options);
VISUM_API visum_status visum_bitwise_or(visum_stream *stream, const visum_image *a,
                                        const visum_image *b, const visum_image *mask,
                                        const visum_image *dst, const visum_arith_options *options);
VISUM_API visum_status visum_bitwise_xor(visum_stream *stream, const visum_image *a,
                                         const visum_image *b, const visum_image *mask,
                                         const visum_image *dst,
                                         const visum_arith_options *options);
VISUM_API visum_status visum_bitwise_not(visum_stream *stream, const visum_image *src,
                                         const visum_image *mask, const visum_image *dst,
                                         const visum_arith_options *options);
VISUM_API visum_status visum_shift_left(visum_stream *stream, const visum_image *a,
                                        const visum_image *b, const visum_image *mask,
                                        const visum_image *dst, const visum_arith_options *options);
VISUM_API visum_status visum_shift_right(visum_stream *stream, const visum_image *a,
                                         const visum_image *b, const visum_image *mask,
                                         const visum_image *dst,
                                         const visum_arith_options *options);

typedef struct visum_scale_options {
    uint32_t size;
    visum_type dtype;
    double scale; /* of the result; default 1 */
} visum_scale_options;

VISUM_API void visum_scale_init(visum_scale_options *options, size_t size);

static inline visum_scale_options visum_scale_defaults(void)
{
    visum_scale_options options;
    visum_scale_init(&options, sizeof options);
    return options;
}

VISUM_API visum_status visum_multiply(visum_stream *stream, const visum_image *a,
                                      const visum_image *b, const visum_image *mask,
                                      const visum_image *dst, const visum_scale_options *options);

/* Division by zero gives an infinity or NaN in a float result, and 0 in an integer one. */
VISUM_API visum_status visum_divide(visum_stream *stream, const visum_image *a,
                                    const visum_image *b, const visum_image *mask,
                                    const visum_image *dst, const visum_scale_options *options);

typedef struct visum_add_weighted_options {
    uint32_t size;
    visum_type dtype;
    double alpha, beta, gamma; /* default 0.5, 0.5 and 0 */
} visum_add_weighted_options;

VISUM_API void visum_add_weighted_init(visum_add_weighted_options *options, size_t size);

static inline visum_add_weighted_options visum_add_weighted_defaults(void)
{
    visum_add_weighted_options options;
    visum_add_weighted_init(&options, sizeof options);
    return options;
}

/* a * alpha + b * beta + gamma. */
VISUM_API visum_status visum_add_weighted(visum_stream *stream, const visum_image *a,
                                          const visum_image *b, const visum_image *mask,
                                          const visum_image *dst,
                                          const visum_add_weighted_options *options);

typedef struct visum_convert_options {
    uint32_t size;
    visum_type dtype;
    double scale, offset; /* default 1 and 0 */
} visum_convert_options;

VISUM_API void visum_convert_init(visum_convert_options *options, size_t size);

static inline visum_convert_options visum_convert_defaults(void)
{
    visum_convert_options options;
    visum_convert_init(&options, sizeof options);
    return options;
}

/* src * scale + offset, as another type. */
VISUM_API visum_status visum_convert(visum_stream *stream, const visum_image *src,
                                     const visum_image *mask, const visum_image *dst,
                                     const visum_convert_options *options);

typedef int32_t visum_comparison;
enum {
    VISUM_COMPARE_EQ = 0,
    VISUM_COMPARE_GT = 1,
    VISUM_COMPARE_GE = 2,
    VISUM_COMPARE_LT = 3,
    VISUM_COMPARE_LE = 4,
    VISUM_COMPARE_NE = 5
};

typedef struct visum_compare_options {
    uint32_t size;
    visum_comparison op; /* default VISUM_COMPARE_EQ */
} visum_compare_options;

VISUM_API void visum_compare_init(visum_compare_options *options, size_t size);

static inline visum_compare_options visum_compare_defaults(void)
{
    visum_compare_options options;
    visum_compare_init(&options, sizeof options);
    return options;
}

/* u8: 255 where the comparison holds, and 0 elsewhere. The images may have two types. */
VISUM_API visum_status visum_compare(visum_stream *stream, const visum_image *a,
                                     const visum_image *b, const visum_image *mask,
                                     const visum_image *dst, const visum_compare_options *options);

/* u8 with one channel: 255 where every channel is from `low` to `high`, and 0 elsewhere. */
VISUM_API visum_status visum_in_range(visum_stream *stream, const visum_image *src,
                                      const visum_image *low, const visum_image *high,
                                      const visum_image *mask, const visum_image *dst);

/* What a value above the threshold becomes, and what any other does. */
typedef int32_t visum_threshold_kind;
enum {
    VISUM_THRESHOLD_BINARY = 0,         /* max_value; 0 */
    VISUM_THRESHOLD_BINARY_INVERSE = 1, /* 0; max_value */
    VISUM_THRESHOLD_TRUNCATE = 2,       /* the threshold; itself */
    VISUM_THRESHOLD_TO_ZERO = 3,        /* itself; 0 */
    VISUM_THRESHOLD_TO_ZERO_INVERSE = 4 /* 0; itself */
};

typedef int32_t visum_threshold_method;
enum {
    VISUM_THRESHOLD_FIXED = 0,
    VISUM_THRESHOLD_OTSU = 1 /* that of visum_otsu_threshold(), whatever `threshold` is */
};

typedef struct visum_threshold_options {
    uint32_t size;
    visum_type dtype;
    visum_threshold_kind kind;     /* default VISUM_THRESHOLD_BINARY */
    visum_threshold_method method; /* default VISUM_THRESHOLD_FIXED */
    double threshold, max_value;   /* default 0 and 255 */
} visum_threshold_options;

VISUM_API void visum_threshold_init(visum_threshold_options *options, size_t size);

static inline visum_threshold_options visum_threshold_defaults(void)
{
    visum_threshold_options options;
    visum_threshold_init(&options, sizeof options);
    return options;
}

VISUM_API visum_status visum_threshold(visum_stream *stream, const visum_image *src,
                                       const visum_image *mask, const visum_image *dst,
                                       const visum_threshold_options *options);

typedef int32_t visum_normalize_kind;
enum {
    VISUM_NORMALIZE_L1 = VISUM_NORM_L1,
    VISUM_NORMALIZE_L2 = VISUM_NORM_L2,
    VISUM_NORMALIZE_INF = VISUM_NORM_INF,
    VISUM_NORMALIZE_MINMAX = 3
};

typedef struct visum_normalize_options {
    uint32_t size;
    visum_type dtype;
    visum_normalize_kind kind; /* default VISUM_NORMALIZE_L2 */
    uint32_t reserved;
    double alpha, beta; /* the norm and 0, or the ends of the range; default 1 and 0 */
} visum_normalize_options;

VISUM_API void visum_normalize_init(visum_normalize_options *options, size_t size);

static inline visum_normalize_options visum_normalize_defaults(void)
{
    visum_normalize_options options;
    visum_normalize_init(&options, sizeof options);
    return options;
}

/* Scales each image, of any type but u64 and s64, to a norm or a range, over all its channels
 * together. A flat image becomes the range's lower end, and one whose norm is 0 stays 0. */
VISUM_API visum_status visum_normalize(visum_stream *stream, const visum_image *src,
                                       const visum_image *mask, const visum_image *dst,
                                       const visum_normalize_options *options);

/* Replaces each value of a u8 or u16 image by its entry in `table`: one row or column of 256 or
 * 65,536 pixels, of the type of `dst`. The table or the image may have one channel for all. */
VISUM_API visum_status visum_lut(visum_stream *stream, const visum_image *src,
                                 const visum_image *table, const visum_image *mask,
                                 const visum_image *dst);

typedef int32_t visum_angle_unit;
enum { VISUM_RADIANS = 0, VISUM_DEGREES = 1 };

typedef struct visum_angle_options {
    uint32_t size;
    visum_type dtype;      /* by default, as for visum_sqrt() */
    visum_angle_unit unit; /* default VISUM_RADIANS */
    uint32_t reserved;
} visum_angle_options;

VISUM_API void visum_angle_init(visum_angle_options *options, size_t size);

static inline visum_angle_options visum_angle_defaults(void)
{
    visum_angle_options options;
    visum_angle_init(&options, sizeof options);
    return options;
}

/* The length of (x, y), as for visum_sqrt(); its angle, from 0 to a whole turn; both; and back. */
VISUM_API visum_status visum_magnitude(visum_stream *stream, const visum_image *x,
                                       const visum_image *y, const visum_image *mask,
                                       const visum_image *dst, const visum_arith_options *options);
VISUM_API visum_status visum_phase(visum_stream *stream, const visum_image *x, const visum_image *y,
                                   const visum_image *mask, const visum_image *dst,
                                   const visum_angle_options *options);
VISUM_API visum_status visum_cart_to_polar(visum_stream *stream, const visum_image *x,
                                           const visum_image *y, const visum_image *mask,
                                           const visum_image *magnitude, const visum_image *angle,
                                           const visum_angle_options *options);
VISUM_API visum_status visum_polar_to_cart(visum_stream *stream, const visum_image *magnitude,
                                           const visum_image *angle, const visum_image *mask,
                                           const visum_image *x, const visum_image *y,
                                           const visum_angle_options *options);

/* Copies the pixels where the mask is not 0. */
VISUM_API visum_status visum_copy_masked(visum_stream *stream, const visum_image *src,
                                         const visum_image *mask, const visum_image *dst);

/* `fill` where the mask is not 0, and `src` elsewhere. To fill in place, pass one view twice. */
VISUM_API visum_status visum_fill_masked(visum_stream *stream, const visum_image *src,
                                         const visum_image *fill, const visum_image *mask,
                                         const visum_image *dst);

#ifdef __cplusplus
}
#endif

#endif
