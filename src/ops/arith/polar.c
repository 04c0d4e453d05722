/* The named operations between Cartesian and polar coordinates. */
#include "ops/arith/named.h"

static const char details[] = "Angles run from 0 to a whole turn. By default, integers give f32, "
                              "or f64 if they have 32 bits or more.";

static const char *const units[] = {"radians", "degrees", NULL};

static const visum_option dtype_only[] = {DTYPE_OPTION(visum_arith_options)};
static const visum_option angle_options[] = {
    DTYPE_OPTION(visum_angle_options),
    {"unit", "the unit of angles", VISUM_OPTION_CHOICE, offsetof(visum_angle_options, unit),
     .choices = units},
};

/* turns.h knows these forms; the CPU is slower on others. */
#define RADIANS "atan2(b, a) + select(b < 0, 2 * pi, 0)"
#define DEGREES "atan2(b, a) * (180 / pi) + select(b < 0, 360, 0)"

#define POLAR_TESTS .trials = visum_named_trials, .bench = visum_float_rows

NAMED_OP(magnitude, "The length of (x, y)",
         "By default, integers give f32, or f64 if they have 32 bits or more.", 2, 1, dtype_only,
         visum_arith_options, TWO_INPUTS("x", "y", FORMULA_TYPES), ONE_RESULT,
         MEANING({"hypot(a, b)"}, REAL_RESULT), POLAR_TESTS);

NAMED_OP(phase, "The angle of (x, y)", details, 2, 1, angle_options, visum_angle_options,
         TWO_INPUTS("x", "y", FORMULA_TYPES), ONE_RESULT, MEANING({RADIANS, DEGREES}, REAL_RESULT),
         POLAR_TESTS);

NAMED_OP(cart_to_polar, "The length and the angle of (x, y)", details, 2, 2, angle_options,
         visum_angle_options, TWO_INPUTS("x", "y", FORMULA_TYPES),
         .outputs = {RESULT("magnitude", "the length"), RESULT("angle", "the angle")},
         MEANING({"hypot(a, b), " RADIANS, "hypot(a, b), " DEGREES}, REAL_RESULT), POLAR_TESTS);

NAMED_OP(polar_to_cart, "The (x, y) of a length and an angle", details, 2, 2, angle_options,
         visum_angle_options, TWO_INPUTS("magnitude", "angle", FORMULA_TYPES),
         .outputs = {RESULT("x", "the first coordinate"), RESULT("y", "the second coordinate")},
         MEANING({"a * cos(b), a * sin(b)", "a * cos(b * (pi / 180)), a * sin(b * (pi / 180))"},
                 REAL_RESULT),
         POLAR_TESTS);

void visum_angle_init(visum_angle_options *options, size_t size)
{
    visum_op_init_options(&visum_op_def_phase.info, options, size);
}

visum_status visum_magnitude(visum_stream *stream, const visum_image *x, const visum_image *y,
                             const visum_image *mask, const visum_image *dst,
                             const visum_arith_options *options)
{
    return visum_op_run(&visum_op_def_magnitude.info, stream, (const visum_image *[]){x, y, mask},
                        &dst, options);
}

visum_status visum_phase(visum_stream *stream, const visum_image *x, const visum_image *y,
                         const visum_image *mask, const visum_image *dst,
                         const visum_angle_options *options)
{
    return visum_op_run(&visum_op_def_phase.info, stream, (const visum_image *[]){x, y, mask}, &dst,
                        options);
}

visum_status visum_cart_to_polar(visum_stream *stream, const visum_image *x, const visum_image *y,
                                 const visum_image *mask, const visum_image *magnitude,
                                 const visum_image *angle, const visum_angle_options *options)
{
    return visum_op_run(&visum_op_def_cart_to_polar.info, stream,
                        (const visum_image *[]){x, y, mask},
                        (const visum_image *[]){magnitude, angle}, options);
}

visum_status visum_polar_to_cart(visum_stream *stream, const visum_image *magnitude,
                                 const visum_image *angle, const visum_image *mask,
                                 const visum_image *x, const visum_image *y,
                                 const visum_angle_options *options)
{
    return visum_op_run(&visum_op_def_polar_to_cart.info, stream,
                        (const visum_image *[]){magnitude, angle, mask},
                        (const visum_image *[]){x, y}, options);
}
