/* warp_affine, warp_perspective, rotate, remap and warp_flow. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stddef.h>

#include "core/move.h"
#include "ops/flow/operands.h"
#include "ops/geometry/resize_host.h"
#include "ops/geometry/warp_host.h"

static visum_status check_sampling(const visum_image *src, visum_interpolation interpolation,
                                   const visum_list *value)
{
    if (interpolation == VISUM_AREA)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "interpolation is area, which is for resize alone");
    VISUM_TRY(visum_check_sides(src, "src", VISUM_MAX_WARP_SIDE));
    return visum_check_channel_list(value, "value", src->channels);
}

#define INTERPOLATION_OPTION(name)                                                                 \
    {                                                                                              \
        "interpolation", "how values between pixels are found; not area", VISUM_OPTION_CHOICE,     \
            offsetof(visum_##name##_options, interpolation), VISUM_LINEAR,                         \
            .choices = visum_interpolation_names                                                   \
    }
#define BORDER_OPTIONS(name)                                                                       \
    {"border",                                                                                     \
     "what lies beyond the edges",                                                                 \
     VISUM_OPTION_CHOICE,                                                                          \
     offsetof(visum_##name##_options, border),                                                     \
     VISUM_BORDER_CONSTANT,                                                                        \
     .choices = visum_border_names},                                                               \
    {                                                                                              \
        "value", "of a constant border: one number, or one for each channel; by default 0",        \
            VISUM_OPTION_LIST, offsetof(visum_##name##_options, value), 0, -INFINITY, INFINITY     \
    }
#define SOURCE                                                                                     \
    {                                                                                              \
        .name = "src", .help = "the image", .types = VISUM_TYPES_SAMPLE                            \
    }
#define TRIED " interpolation=nearest|linear|linear|linear|cubic|lanczos value=0..300"

typedef struct exact_matrix {
    double at[9];
} exact_matrix;

/* The inverse times the determinant, which it returns. That is 0 where it is only rounding's. */
static double find_adjugate(exact_matrix *adjugate, const exact_matrix *matrix)
{
    const double *m = matrix->at;
    double determinant = 0, size = 0;
    for (int i = 0; i < 9; i++) {
        const int row = (i / 3 + 1) % 3 * 3, next_row = (i / 3 + 2) % 3 * 3, column = (i + 1) % 3,
                  next_column = (i + 2) % 3;
        const double plus = m[row + column] * m[next_row + next_column],
                     minus = m[row + next_column] * m[next_row + column];
        adjugate->at[i % 3 * 3 + i / 3] = plus - minus;
        determinant += i >= 6 ? m[i] * (plus - minus) : 0;
        size += i >= 6 ? fabs(m[i]) * (fabs(plus) + fabs(minus)) : 0;
    }
    return fabs(determinant) > 4 * DBL_EPSILON * size ? determinant : 0;
}

static bool is_perspective(const visum_op_def *op)
{
    return op == &visum_op_def_warp_perspective;
}

/* Of each matrix. */
static int64_t count_rows(const visum_op_def *op, const visum_matrix *matrix, int64_t batch)
{
    return is_perspective(op) || matrix->rows == 3 || matrix->rows == 3 * batch ? 3 : 2;
}

static exact_matrix nth_matrix(const visum_matrix *matrix, int64_t rows, int64_t index)
{
    exact_matrix found = {{[8] = 1}};
    for (int64_t i = 0; i < 3 * rows; i++)
        found.at[i] = matrix->values[3 * rows * index + i];
    return found;
}

static warp_matrix narrow_matrix(exact_matrix matrix, bool is_inverse)
{
    exact_matrix inverse = matrix;
    double divisor = is_inverse ? 1 : find_adjugate(&inverse, &matrix);
    /* A perspective may have any scale. A power of two changes no result. */
    const double last = fabs(inverse.at[6]) + fabs(inverse.at[7]) + fabs(inverse.at[8]);
    divisor = last > 0 ? ldexp(divisor, ilogb(last / fabs(divisor) * 1.5)) : divisor;
    warp_matrix narrow;
    for (int i = 0; i < 9; i++)
        narrow.at[i] = (float)fmax(fmin(inverse.at[i] / divisor, FLT_MAX), -FLT_MAX);
    return narrow;
}

static const warp_matrix *place_matrices(visum_call *call, int64_t rows)
{
    const visum_warp_options *options = call->options;
    const int64_t count = call->in[0].batch;
    warp_matrix piece[100], *table = visum_scratch(call, count * (int64_t)sizeof *table);
    for (int64_t first = 0; first < count && visum_call_live(call); first += VISUM_COUNT(piece)) {
        const int64_t size = visum_min(count - first, VISUM_COUNT(piece));
        for (int64_t i = 0; i < size; i++)
            piece[i] =
                narrow_matrix(nth_matrix(&options->matrix, rows, first + i), options->inverse);
        visum_write_table(call, table + first, piece, size * (int64_t)sizeof *piece);
    }
    return table;
}

static void warp(visum_call *call)
{
    const visum_warp_options *options = call->options;
    const int64_t rows = count_rows(call->op, &options->matrix, call->in[0].batch);
    const warp_args args = {
        .kind = is_perspective(call->op) ? WARP_PERSPECTIVE : WARP_AFFINE,
        .interpolation = options->interpolation,
        .border = options->border,
        .matrices = options->matrix.rows > rows ? place_matrices(call, rows) : NULL,
        .matrix = narrow_matrix(nth_matrix(&options->matrix, rows, 0), options->inverse)};
    visum_run_warp(call, args, options->value);
}

static visum_status check_matrices(const visum_op_def *op, const visum_warp_options *options,
                                   int64_t batch)
{
    const visum_matrix *matrix = &options->matrix;
    const int64_t rows = count_rows(op, matrix, batch);
    if (matrix->columns != 3 || (matrix->rows != rows && matrix->rows != rows * batch))
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "matrix has %" PRId64 " rows of %" PRId64
                          " numbers; it must have %d rows of 3%s",
                          matrix->rows, matrix->columns, (int)rows,
                          batch > 1 ? ", or as many for each image" : "");
    for (int64_t i = 0; i < matrix->rows / rows; i++) {
        exact_matrix one = nth_matrix(matrix, rows, i), adjugate;
        char name[48] = "matrix";
        if (matrix->rows > rows)
            visum_append(name, sizeof name, " %" PRId64, i);
        if (!is_perspective(op) && (one.at[6] != 0 || one.at[7] != 0 || one.at[8] != 1))
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                              "%s has a last row other than 0, 0, 1; it is for warp_perspective",
                              name);
        if (!options->inverse && find_adjugate(&adjugate, &one) == 0)
            return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is singular, so it has no inverse", name);
    }
    return VISUM_OK;
}

static visum_status plan_warp(const visum_op_def *op, const visum_image *const *inputs,
                              const void *given, visum_image *outputs)
{
    const visum_warp_options *options = given;
    const visum_image *src = inputs[0];
    const bool has_size = options->dst_size.width != VISUM_AUTO;
    VISUM_TRY(check_sampling(src, options->interpolation, &options->value));
    VISUM_TRY(check_matrices(op, options, src->batch));
    *outputs = visum_dense_image(src->type, has_size ? options->dst_size.width : src->width,
                                 has_size ? options->dst_size.height : src->height, src->channels,
                                 src->batch);
    return visum_check_shape(outputs, "the warped image");
}

static void suit_warp(int index, const void *options, visum_image *shape)
{
    (void)index;
    shape->batch = ((const visum_warp_options *)options)->matrix.rows > 3 ? 2 : shape->batch;
}

static const visum_option warp_options[] = {
    INTERPOLATION_OPTION(warp),
    {"size", "the width and the height of the result; by default the image's", VISUM_OPTION_PAIR,
     offsetof(visum_warp_options, dst_size), VISUM_AUTO, 1, VISUM_MAX_WARP_SIDE, .position = 2},
    {"matrix", "from places in the image to places in the result; one, or one for each image",
     VISUM_OPTION_MATRIX, offsetof(visum_warp_options, matrix), 0, -FLT_MAX, FLT_MAX,
     .position = 1},
    {"inverse", "the matrix leads from the result to the image", VISUM_OPTION_SWITCH,
     offsetof(visum_warp_options, inverse), 0, 0, 1},
    BORDER_OPTIONS(warp),
};

#define WARP_OP(operation, text, more, ...)                                                        \
    const visum_op_def visum_op_def_##operation = {                                                \
        .info = {#operation, text, more, 1, 1, VISUM_COUNT(warp_options),                          \
                 sizeof(visum_warp_options)},                                                      \
        .inputs = {SOURCE},                                                                        \
        .outputs = {{.name = "dst", .help = "the warped image"}},                                  \
        .options = warp_options,                                                                   \
        .flags = VISUM_OP_FITS_DST,                                                                \
        .plan = plan_warp,                                                                         \
        .reference = warp,                                                                         \
        .cpu = warp,                                                                               \
        .gpu = warp,                                                                               \
        .suit = suit_warp,                                                                         \
        __VA_ARGS__}

static const char *const affine_trials[] = {
    "matrix=0.8..1.2,-0.2..0.2,-3..3/-0.2..0.2,0.8..1.2,-3..3" TRIED,
    "matrix=[3x2|4]-2..2 size=1..70x1..40" TRIED, "matrix=1,0,0|0.5|1e30/0,1,-1|2" TRIED, NULL};

static const char *const perspective_trials[] = {
    "matrix=0.8..1.2,-0.2..0.2,-3..3/-0.2..0.2,0.8..1.2,-3..3/-0.002..0.002,-0.002..0.002,1" TRIED,
    "matrix=[3x3|6]-2..2 size=1..70x1..40" TRIED, "matrix=1,0,0/0,1,0/-0.125,0,1" TRIED, NULL};

/* These turn the image by 15 degrees about its middle, and tilt it. */
static const visum_bench_case affine_bench[] = {
    {"linear, 3 channels", VISUM_U8, 3840, 2160, 3, 1,
     .options = "matrix=0.9659,0.2588,-214/-0.2588,0.9659,534", .gpu_target = 40, .cpu_target = 1},
    {"cubic, f32", VISUM_F32, 3840, 2160, 1, 1,
     .options = "matrix=0.9659,0.2588,-214/-0.2588,0.9659,534 interpolation=cubic",
     .cpu_target = 1},
    {0},
};

static const visum_bench_case perspective_bench[] = {
    {"linear, 3 channels", VISUM_U8, 3840, 2160, 3, 1,
     .options = "matrix=1.1,0.15,-120/-0.08,1.15,90/0.00002,0.00003,1", .gpu_target = 45,
     .cpu_target = 1},
    {0},
};

WARP_OP(warp_affine, "Moves, turns, scales and shears an image by a matrix",
        "The matrix is 2x3. Pixel (x, y) has its centre at (x, y).", .trials = affine_trials,
        .bench = affine_bench);
WARP_OP(warp_perspective, "Shows an image as from another point of view",
        "The matrix is 3x3. Pixel (x, y) has its centre at (x, y).", .trials = perspective_trials,
        .bench = perspective_bench);

void visum_warp_init(visum_warp_options *options, size_t size)
{
    visum_op_init_options(&visum_op_def_warp_affine.info, options, size);
}

visum_status visum_warp_affine(visum_stream *stream, const visum_image *src, const visum_image *dst,
                               const visum_warp_options *options)
{
    return visum_op_run(&visum_op_def_warp_affine.info, stream, &src, &dst, options);
}

visum_status visum_warp_perspective(visum_stream *stream, const visum_image *src,
                                    const visum_image *dst, const visum_warp_options *options)
{
    return visum_op_run(&visum_op_def_warp_perspective.info, stream, &src, &dst, options);
}

/* Exact at quarter turns. */
static double cosine_of(double degrees)
{
    const double turned = fabs(remainder(degrees, 360));
    return turned == 90 ? 0 : cos(turned * (M_PI / 180));
}

static double sine_of(double degrees)
{
    return cosine_of(remainder(degrees, 360) - 90);
}

static void rotate(visum_call *call)
{
    const visum_rotate_options *options = call->options;
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    const double c = cosine_of(options->angle) / options->scale,
                 s = sine_of(options->angle) / options->scale;
    const double x = visum_for_channel(&options->center, 0, (double)(src->width - 1) / 2);
    const double y = visum_for_channel(&options->center, 1, (double)(src->height - 1) / 2);
    const double to_x = options->expand ? (double)(dst->width - 1) / 2 : x,
                 to_y = options->expand ? (double)(dst->height - 1) / 2 : y;
    const exact_matrix inverse = {
        {c, -s, x - c * to_x + s * to_y, s, c, y - s * to_x - c * to_y, 0, 0, 1}};
    visum_run_warp(call,
                   (warp_args){.kind = WARP_AFFINE,
                               .interpolation = options->interpolation,
                               .border = options->border,
                               .matrix = narrow_matrix(inverse, true)},
                   options->value);
}

static visum_status plan_rotate(const visum_op_def *op, const visum_image *const *inputs,
                                const void *given, visum_image *outputs)
{
    const visum_rotate_options *options = given;
    const visum_image *src = inputs[0];
    const double c = options->expand ? fabs(cosine_of(options->angle)) * options->scale : 1;
    const double s = options->expand ? fabs(sine_of(options->angle)) * options->scale : 0;
    const double width = fmax(ceil(c * (double)src->width + s * (double)src->height - 1e-6), 1);
    const double height = fmax(ceil(s * (double)src->width + c * (double)src->height - 1e-6), 1);
    (void)op;
    VISUM_TRY(check_sampling(src, options->interpolation, &options->value));
    if (options->scale == 0)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "scale is 0; it must be above that");
    if (options->center.count && (options->center.count != 2 || options->expand))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, options->expand
                                                    ? "center has no meaning with expand"
                                                    : "center must be two numbers, x and y");
    if (fmax(width, height) > VISUM_MAX_WARP_SIDE)
        return VISUM_FAIL(VISUM_ERROR_LIMIT,
                          "the result would be %.0fx%.0f; a side may have %d pixels", width, height,
                          VISUM_MAX_WARP_SIDE);
    *outputs =
        visum_dense_image(src->type, (int64_t)width, (int64_t)height, src->channels, src->batch);
    return visum_check_shape(outputs, "the turned image");
}

static const visum_option rotate_options[] = {
    INTERPOLATION_OPTION(rotate),
    {"angle", "in degrees, counter-clockwise", VISUM_OPTION_REAL,
     offsetof(visum_rotate_options, angle), 0, -FLT_MAX, FLT_MAX, .position = 1},
    {"scale", "how many times as large the image becomes", VISUM_OPTION_REAL,
     offsetof(visum_rotate_options, scale), 1, 0, FLT_MAX},
    {"center", "the x and y that it turns about; by default the middle", VISUM_OPTION_LIST,
     offsetof(visum_rotate_options, center), 0, -FLT_MAX, FLT_MAX},
    {"expand", "make the result just large enough for the whole image", VISUM_OPTION_SWITCH,
     offsetof(visum_rotate_options, expand), 0, 0, 1},
    BORDER_OPTIONS(rotate),
};

static const visum_bench_case rotate_bench[] = {
    {"45 degrees, gray", VISUM_U8, 3840, 2160, 1, 1, .options = "angle=45", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_rotate = {
    .info = {VISUM_OP_INFO(rotate, 1, 1), .summary = "Turns an image by any angle",
             .details = "The result has the image's size, and so loses its corners, unless it is "
                        "told to expand."},
    .inputs = {SOURCE},
    .outputs = {{.name = "dst", .help = "the turned image"}},
    .options = rotate_options,
    .plan = plan_rotate,
    .reference = rotate,
    .cpu = rotate,
    .gpu = rotate,
    .trials = (const char *const[]){"angle=90|-5..5 scale=1|0.5..1.5" TRIED,
                                    "angle=-400..400 center=0..9,0..9 expand=0" TRIED, NULL},
    .bench = rotate_bench,
};

VISUM_DEFINE_FUNCTIONS(rotate)

static void remap(visum_call *call)
{
    const visum_remap_options *options = call->options;
    const visum_image *map_x = &call->in[1];
    const visum_image map_y = map_x->channels == 2 ? visum_channels_of(map_x, 1, 1) : call->in[2];
    visum_run_warp(call,
                   (warp_args){.map_x = visum_view_of(map_x),
                               .map_y = visum_view_of(&map_y),
                               .map_step = (int32_t)map_x->channels,
                               .kind = call->op == &visum_op_def_warp_flow ? WARP_FLOW : WARP_MAPS,
                               .interpolation = options->interpolation,
                               .border = options->border},
                   options->value);
}

static visum_status plan_remap(const visum_op_def *op, const visum_image *const *inputs,
                               const void *given, visum_image *outputs)
{
    const visum_remap_options *options = given;
    const visum_image *src = inputs[0], *map_x = inputs[1], *map_y = inputs[2];
    (void)op;
    VISUM_TRY(check_sampling(src, options->interpolation, &options->value));
    VISUM_TRY(visum_check_sides(map_x, "map_x", VISUM_MAX_WARP_SIDE));
    if (!map_y == (map_x->channels == 1))
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          map_y ? "map_x has 2 channels, x and y, so map_y must be left out"
                                : "map_y is missing; give it, or a map_x of 2 channels, x and y");
    if (map_y)
        VISUM_TRY(visum_check_same_shape(map_y, "map_y", map_x, "map_x"));
    if (map_x->batch != 1 && map_x->batch != src->batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "map_x is %s, but src is %s; give one map, or one for each image",
                          visum_describe_shape(map_x).text, visum_describe_shape(src).text);
    *outputs = visum_dense_image(src->type, map_x->width, map_x->height, src->channels, src->batch);
    return visum_check_shape(outputs, "the remapped image");
}

/* Images of an even height get one map of both coordinates. */
static void suit_remap(int index, const void *options, visum_image *shape)
{
    (void)options;
    if (!index)
        return;
    shape->channels = shape->height % 2 ? 1 : 2;
    shape->batch = shape->width % 2 ? 1 : shape->batch;
    shape->width = index == 2 && shape->channels == 2 ? 0 : shape->width + shape->height % 3;
}

static const visum_option remap_options[] = {INTERPOLATION_OPTION(remap), BORDER_OPTIONS(remap)};

static const visum_bench_case remap_bench[] = {
    {"linear, 3 channels", VISUM_U8, 3840, 2160, 3, 1, .gpu_target = 46, .cpu_target = 1,
     .paired = true},
    {0},
};

const visum_op_def visum_op_def_remap = {
    .info = {VISUM_OP_INFO(remap, 3, 1),
             .summary = "Takes each pixel from the position that a map gives",
             .details = "The result has the size of the maps. Pixel (x, y) has its centre at (x, "
                        "y), and a position that is not finite lies far outside."},
    .inputs = {SOURCE,
               {"map_x", "the x of each result's position; or x and y, as two channels",
                VISUM_OPERAND_MAP, .types = 1 << VISUM_F32, .max_channels = 2},
               {"map_y", "the y", VISUM_OPERAND_MAP, .optional = 1, .types = 1 << VISUM_F32,
                .max_channels = 1}},
    .outputs = {{.name = "dst", .help = "the remapped image"}},
    .options = remap_options,
    .plan = plan_remap,
    .reference = remap,
    .cpu = remap,
    .gpu = remap,
    .trials = (const char *const[]){TRIED, "interpolation=linear", NULL},
    .bench = remap_bench,
    .suit = suit_remap,
};

VISUM_DEFINE_INIT(remap)

visum_status visum_remap(visum_stream *stream, const visum_image *src, const visum_image *map_x,
                         const visum_image *map_y, const visum_image *dst,
                         const visum_remap_options *options)
{
    return visum_op_run(&visum_op_def_remap.info, stream,
                        (const visum_image *[]){src, map_x, map_y}, &dst, options);
}

static visum_status plan_warp_flow(const visum_op_def *op, const visum_image *const *inputs,
                                   const void *given, visum_image *outputs)
{
    const visum_remap_options *options = given;
    const visum_image *src = inputs[0];
    *outputs = visum_dense_image(src->type, src->width, src->height, src->channels, src->batch);
    VISUM_TRY(check_sampling(src, options->interpolation, &options->value));
    return visum_check_flows(op, inputs);
}

static const visum_bench_case warp_flow_bench[] = {
    {"linear, 3 channels", VISUM_U8, 1920, 1080, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_warp_flow = {
    .info = {"warp_flow", "Takes each pixel from where a flow leads",
             "Of the second frame and the flow from the first, it makes a likeness of the first.",
             2, 1, VISUM_COUNT(remap_options), sizeof(visum_remap_options)},
    .inputs = {SOURCE, FLOW_INPUT("flow", "u and v, in pixels", 0)},
    .outputs = {{.name = "dst", .help = "the warped image"}},
    .options = remap_options,
    .plan = plan_warp_flow,
    .reference = remap,
    .cpu = remap,
    .gpu = remap,
    .trials = (const char *const[]){TRIED, "interpolation=linear", NULL},
    .bench = warp_flow_bench,
};

visum_status visum_warp_flow(visum_stream *stream, const visum_image *src, const visum_image *flow,
                             const visum_image *dst, const visum_remap_options *options)
{
    return visum_op_run(&visum_op_def_warp_flow.info, stream, (const visum_image *[]){src, flow},
                        &dst, options);
}
