/* The named operations of arithmetic. */
#include "ops/arith/builder.h"
#include "ops/arith/named.h"

static const char saturates[] = "Each operand is an image or a scalar. The exact result is rounded "
                                "to nearest and saturated, once.";
static const char gives_floats[] =
    "By default, integers give f32, or f64 if they have 32 bits or more.";
static const char on_bits[] = "It takes integers alone, as images or scalars.";

enum {
    WHOLE_TYPES =
        FORMULA_TYPES & ~(1 << VISUM_F32 | 1 << VISUM_F64 | 1 << VISUM_F16 | 1 << VISUM_BF16)
};

static const visum_option dtype_only[] = {DTYPE_OPTION(visum_arith_options)};

#define UNARY_FUNCTION(op, type)                                                                   \
    visum_status visum_##op(visum_stream *stream, const visum_image *src, const visum_image *mask, \
                            const visum_image *dst, const type *options)                           \
    {                                                                                              \
        return visum_op_run(&visum_op_def_##op.info, stream, (const visum_image *[]){src, mask},   \
                            &dst, options);                                                        \
    }

#define BINARY_FUNCTION(op, type)                                                                  \
    visum_status visum_##op(visum_stream *stream, const visum_image *a, const visum_image *b,      \
                            const visum_image *mask, const visum_image *dst, const type *options)  \
    {                                                                                              \
        return visum_op_run(&visum_op_def_##op.info, stream, (const visum_image *[]){a, b, mask},  \
                            &dst, options);                                                        \
    }

#define UNARY(op, summary, details, types, rows, ...)                                              \
    NAMED_OP(op, summary, details, 1, 1, dtype_only, visum_arith_options, ONE_INPUT(types),        \
             ONE_RESULT, .trials = visum_named_trials, .bench = (rows), MEANING(__VA_ARGS__));     \
    UNARY_FUNCTION(op, visum_arith_options)

#define BINARY(op, summary, details, types, rows, ...)                                             \
    NAMED_OP(op, summary, details, 2, 1, dtype_only, visum_arith_options,                          \
             TWO_INPUTS("a", "b", types), ONE_RESULT, .trials = visum_named_trials,                \
             .bench = (rows), MEANING(__VA_ARGS__));                                               \
    BINARY_FUNCTION(op, visum_arith_options)

static const visum_bench_case add_bench[] = {
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .gpu_target = 20, .cpu_target = 1},
    {"3 channels, odd unaligned view", VISUM_U8, 3839, 2160, 3, 1, .cpu_target = 1, .offset = 1},
    {0},
};

BINARY(add, "Adds", saturates, FORMULA_TYPES, add_bench, {"a + b"})
BINARY(subtract, "Subtracts b from a", saturates, FORMULA_TYPES, visum_byte_rows, {"a - b"})
BINARY(absdiff, "The absolute difference", saturates, FORMULA_TYPES, visum_byte_rows,
       {"abs(a - b)"})
BINARY(minimum, "The lesser of two values", "NaN is skipped.", FORMULA_TYPES, visum_byte_rows,
       {"min(a, b)"})
BINARY(maximum, "The greater of two values", "NaN is skipped.", FORMULA_TYPES, visum_byte_rows,
       {"max(a, b)"})
BINARY(pow, "Raises a to the power b", "A negative a gives NaN, or integer 0, unless b is whole.",
       FORMULA_TYPES, visum_float_rows, {"a ** b"})
UNARY(abs, "The absolute value", "The result saturates, so s8 -128 gives 127.", FORMULA_TYPES,
      visum_float_rows, {"abs(a)"})
UNARY(sqrt, "The square root", gives_floats, FORMULA_TYPES, visum_float_rows, {"sqrt(a)"},
      REAL_RESULT)
UNARY(exp, "e to the power of each value", gives_floats, FORMULA_TYPES, visum_float_rows,
      {"exp(a)"}, REAL_RESULT)
UNARY(log, "The natural logarithm", gives_floats, FORMULA_TYPES, visum_float_rows, {"log(a)"},
      REAL_RESULT)
BINARY(bitwise_and, "The bits that both have", on_bits, WHOLE_TYPES, visum_byte_rows, {"a & b"})
BINARY(bitwise_or, "The bits that either has", on_bits, WHOLE_TYPES, visum_byte_rows, {"a | b"})
BINARY(bitwise_xor, "The bits that differ", on_bits, WHOLE_TYPES, visum_byte_rows, {"a ^ b"})
UNARY(bitwise_not, "Inverts each bit", "It takes integers alone.", WHOLE_TYPES, visum_byte_rows,
      {"~a"})
BINARY(shift_left, "Shifts a left by b bits, saturating", on_bits, WHOLE_TYPES, visum_byte_rows,
       {"a << b"})
BINARY(shift_right, "Shifts a right by b bits", on_bits, WHOLE_TYPES, visum_byte_rows, {"a >> b"})

static const visum_option scale_options[] = {
    DTYPE_OPTION(visum_scale_options),
    REAL_OPTION(visum_scale_options, scale, "a factor for the result", 1),
};

static const char *const scale_trials[] = {"", "scale=-2..2", NULL};

static void adjust_product(named_formula *made)
{
    made->own.text = made->numbers[0] == 1 ? "a * b" : "a * b * c";
}

static void adjust_quotient(named_formula *made)
{
    static const char *const texts[2][2] = {
        {"select(b == 0, 0, a * c / b)", "select(b == 0, 0, a / b)"}, {"a * c / b", "a / b"}};
    made->own.text = texts[type_is_real(made->own.dtype)][made->numbers[0] == 1];
}

NAMED_OP(multiply, "Multiplies", saturates, 2, 1, scale_options, visum_scale_options,
         TWO_INPUTS("a", "b", FORMULA_TYPES), ONE_RESULT, MEANING(.adjust = adjust_product),
         .trials = scale_trials, .bench = visum_byte_rows);
BINARY_FUNCTION(multiply, visum_scale_options)

NAMED_OP(divide, "Divides a by b",
         "Division by zero gives an infinity or NaN in a float result, and 0 in an integer one.", 2,
         1, scale_options, visum_scale_options, TWO_INPUTS("a", "b", FORMULA_TYPES), ONE_RESULT,
         MEANING(.adjust = adjust_quotient), .trials = scale_trials, .bench = visum_float_rows);
BINARY_FUNCTION(divide, visum_scale_options)

void visum_scale_init(visum_scale_options *options, size_t size)
{
    visum_op_init_options(&visum_op_def_multiply.info, options, size);
}

static const visum_option weighted_options[] = {
    DTYPE_OPTION(visum_add_weighted_options),
    REAL_OPTION(visum_add_weighted_options, alpha, "the weight of a", 0.5),
    REAL_OPTION(visum_add_weighted_options, beta, "the weight of b", 0.5),
    REAL_OPTION(visum_add_weighted_options, gamma, "what is added to the sum", 0),
};

static const char *const weighted_trials[] = {"alpha=-1..2 beta=0..1 gamma=-9..9",
                                              "alpha=3 beta=-2", NULL};

static const visum_bench_case weighted_bench[] = {
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .options = "alpha=0.7 beta=0.3", .gpu_target = 20,
     .cpu_target = 1},
    {0},
};

static void adjust_weighted_sum(named_formula *made)
{
    made->own.text = made->numbers[2] == 0 ? "a * c + b * d" : "a * c + b * d + e";
}

NAMED_OP(add_weighted, "a * alpha + b * beta + gamma", saturates, 2, 1, weighted_options,
         visum_add_weighted_options, TWO_INPUTS("a", "b", FORMULA_TYPES), ONE_RESULT,
         MEANING(.adjust = adjust_weighted_sum), .trials = weighted_trials,
         .bench = weighted_bench);
BINARY_FUNCTION(add_weighted, visum_add_weighted_options)

VISUM_DEFINE_INIT(add_weighted)

static const visum_option convert_options[] = {
    {"dtype", "the result's type; by default that of src", VISUM_OPTION_CHOICE,
     offsetof(visum_convert_options, dtype), VISUM_AUTO, .choices = visum_type_names,
     .position = 1},
    REAL_OPTION(visum_convert_options, scale, "a factor for each value", 1),
    REAL_OPTION(visum_convert_options, offset, "what is then added", 0),
};

static const char *const convert_trials[] = {"", "", "scale=-2..2 offset=-9..9", NULL};

static const visum_bench_case convert_bench[] = {
    {"u8 to f32", VISUM_U8, 3840, 2160, 1, 1, .options = "dtype=f32 scale=0.004", .cpu_target = 1},
    {0},
};

static void adjust_conversion(named_formula *made)
{
    made->own.text = made->numbers[1] != 0 ? "a * b + c" : made->numbers[0] != 1 ? "a * b" : "a";
}

NAMED_OP(convert, "Converts to another type, with a scale and an offset",
         "The result is rounded to nearest and saturated, once. NaN becomes integer 0.", 1, 1,
         convert_options, visum_convert_options, ONE_INPUT(FORMULA_TYPES), ONE_RESULT,
         MEANING(.adjust = adjust_conversion), .trials = convert_trials, .bench = convert_bench);
UNARY_FUNCTION(convert, visum_convert_options)

VISUM_DEFINE_INIT(convert)
