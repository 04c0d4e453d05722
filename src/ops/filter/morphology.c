/* erode, dilate and morphology. */
#include "ops/filter/morphology.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ops/filter/morphology_cpu.h"

extern const visum_module visum_module_extremes1, visum_module_extremes2, visum_module_extremes4,
    visum_module_extremes_direct, visum_module_erode_square3, visum_module_erode_square5,
    visum_module_erode_square7, visum_module_dilate_square3, visum_module_dilate_square5,
    visum_module_dilate_square7;

enum { MAX_ITERATIONS = 1000, FEW_PIXELS = 12 /* are not worth joining into runs */ };

/* One erosion or dilation. */
typedef struct extremes_pass {
    const visum_morphology_options *options;
    window_frame frame;
    uint32_t flip;
    int32_t count; /* of the element's pixels; 0 if it is the whole window */
} extremes_pass;

static visum_size element_size(const visum_morphology_options *options)
{
    const visum_matrix *element = &options->element;
    return element->rows ? (visum_size){(int32_t)element->columns, (int32_t)element->rows}
                         : options->window;
}

static bool is_rectangle(const visum_morphology_options *options)
{
    return !options->element.rows && options->shape == VISUM_ELEMENT_RECTANGLE;
}

/* The shapes are OpenCV's. */
static bool element_has(const visum_morphology_options *options, int32_t x, int32_t y)
{
    const int32_t across = options->window.width / 2, down = options->window.height / 2;
    const visum_point anchor =
        options->anchor.x == VISUM_AUTO ? (visum_point){across, down} : options->anchor;
    if (options->element.rows)
        return options->element.values[y * options->element.columns + x] != 0;
    if (options->shape == VISUM_ELEMENT_CROSS)
        return x == anchor.x || y == anchor.y;
    const double height = down * down - (y - down) * (y - down);
    return is_rectangle(options) ||
           abs(x - across) <= (down ? rint(across * sqrt(height * (1.0 / (down * down)))) : 0);
}

static int32_t count_pixels(const visum_morphology_options *options)
{
    const visum_size size = element_size(options);
    int32_t count = 0;
    for (int32_t i = 0; i < size.width * size.height; i++)
        count += element_has(options, i % size.width, i / size.width);
    return count;
}

static uint32_t erode_element(const void *context, element_place at)
{
    const extremes_pass *pass = context;
    int32_t least = INT32_MAX;
    for (int32_t y = 0; y < pass->frame.height; y++)
        for (int32_t x = 0; x < pass->frame.width; x++)
            if (!pass->count || element_has(pass->options, x, y))
                least = visum_min32(least, window_key(&pass->frame, at, x, y, pass->flip));
    return word_from_keys((uint32_t)least, pass->flip, visum_sample_size(pass->frame.type));
}

static void erode_on_cpu(visum_call *call, const extremes_pass *pass)
{
    const window_frame *frame = &pass->frame;
    element_run *runs = visum_scratch(call, pass->count * (int64_t)sizeof *runs);
    int64_t count = 0;
    for (int32_t x = 0; pass->count && x < frame->width && visum_call_live(call); x++)
        for (int32_t y = 0; y < frame->height; y++) {
            if (!element_has(pass->options, x, y))
                continue;
            if (pass->count > FEW_PIXELS && y && element_has(pass->options, x, y - 1))
                runs[count - 1].length++;
            else
                runs[count++] = (element_run){1, (int16_t)y, (int16_t)x};
        }
    visum_extremes_cpu(call, frame, pass->flip, runs, count, pass->count);
}

/* `points` holds them all, or else each piece on its way to the table. */
static void list_points(visum_call *call, extremes_args *args, const extremes_pass *pass)
{
    uint32_t *table =
        pass->count > INLINE_POINTS ? visum_scratch(call, 4 * (int64_t)pass->count) : NULL;
    args->table = table;
    for (int32_t i = 0; args->count < pass->count && visum_call_live(call); i++) {
        const int32_t x = i % pass->frame.width, y = i / pass->frame.width,
                      held = args->count % INLINE_POINTS;
        if (!element_has(pass->options, x, y))
            continue;
        args->points[held] = (uint32_t)(x + 65536 * y);
        if (++args->count == pass->count || held + 1 == INLINE_POINTS)
            if (table)
                visum_write_table(call, table + args->count - held - 1, args->points,
                                  4 * ((int64_t)held + 1));
    }
}

/* Returns false for a rectangle that is too large for a tile, and neither a row nor a column. */
static bool launch_pass(visum_call *call, const extremes_pass *pass)
{
    static const visum_module *const modules[] = {&visum_module_extremes1, &visum_module_extremes2,
                                                  &visum_module_extremes4};
    const window_frame *frame = &pass->frame;
    extremes_args args = {*frame, .flip = pass->flip};
    /* Rows are taken four at a time, so three more may be read than are staged. */
    const int64_t spare_rows =
        visum_round_up(3 * (EXTREMES_BYTES + 32 + frame->width * frame_pixel_bytes(frame)), 16);
    const int64_t first_pass =
        pass->count ? 0 : (EXTREMES_ROWS + frame->height + 3) * EXTREMES_BYTES;
    visum_grid grid =
        visum_plan_tiles(&args.plan, call, frame, (visum_size){EXTREMES_BYTES, EXTREMES_ROWS},
                         EXTREMES_THREADS, spare_rows + first_pass);
    const visum_module *module =
        grid.blocks ? modules[visum_sample_size(frame->type) / 2] : &visum_module_extremes_direct;
    if (!grid.blocks && !pass->count && frame->width > 1 && frame->height > 1)
        return false;
    if (!grid.blocks)
        grid =
            (visum_grid){visum_div_up(count_places(frame), EXTREMES_THREADS), EXTREMES_THREADS, 0};
    args.rows_offset = (int32_t)(grid.shared_bytes - first_pass);
    list_points(call, &args, pass);
    visum_launch(call, module, module->name, grid, &args);
    return true;
}

static bool launch_square(visum_call *call, const extremes_pass *pass)
{
    static const visum_module *const modules[][2] = {
        {&visum_module_erode_square3, &visum_module_dilate_square3},
        {&visum_module_erode_square5, &visum_module_dilate_square5},
        {&visum_module_erode_square7, &visum_module_dilate_square7}};
    const window_frame *frame = &pass->frame;
    const int32_t reach = frame->left;
    if (frame->type != VISUM_U8 || pass->count || !reach || frame->width != 2 * reach + 1 ||
        frame->height != frame->width || frame->top != reach || frame->width > SQUARE_MAX_SIDE ||
        reach * frame->channels > NARROW_MARGIN)
        return false;
    const visum_module *module = modules[reach - 1][pass->flip != 0];
    square_args args = {*frame};
    visum_launch(call, module, module->name,
                 visum_plan_tiles(&args.plan, call, frame,
                                  (visum_size){128, SQUARE_THREADS / 32 * SQUARE_ROWS},
                                  SQUARE_THREADS, 0),
                 &args);
    return true;
}

static visum_image scratch_like(visum_call *call, const visum_image *image)
{
    return visum_scratch_image(call, image->type, image->width, image->height, image->channels,
                               image->batch);
}

static void erode_on_gpu(visum_call *call, const extremes_pass *pass)
{
    if (launch_square(call, pass) || launch_pass(call, pass))
        return;
    const visum_image between = scratch_like(call, &call->in[0]);
    extremes_pass across = *pass, down = *pass;
    across.frame.dst = down.frame.src = visum_view_of(&between);
    across.frame.height = down.frame.width = 1;
    across.frame.top = down.frame.left = 0;
    launch_pass(call, &across);
    launch_pass(call, &down);
}

static void run_pass(visum_call *call, const extremes_pass *pass)
{
    const size_t mark = visum_scratch_mark(call);
    if (call->gpu)
        erode_on_gpu(call, pass);
    else if (call->stream->device.level != VISUM_CPU_REFERENCE)
        erode_on_cpu(call, pass);
    else
        visum_filter_each(call, &pass->frame, pass, erode_element);
    visum_scratch_rewind(call, mark);
}

static extremes_pass make_pass(const visum_call *call, bool dilates)
{
    const visum_morphology_options *options = call->options;
    const visum_size size = element_size(options);
    const double last = call->in[0].type == VISUM_F32 ? NAN : dilates ? -INFINITY : INFINITY;
    const int32_t count = is_rectangle(options) ? 0 : count_pixels(options);
    return (extremes_pass){options,
                           visum_window_frame(call, size, options->anchor, options->border,
                                              visum_for_channel(&options->value, 0, last)),
                           key_flip(call->in[0].type, dilates),
                           count == size.width * size.height ? 0 : count};
}

/* Iterations of a rectangle are one larger rectangle, as in OpenCV. Returns how many are left. */
static int32_t join_iterations(extremes_pass *pass)
{
    window_frame *frame = &pass->frame;
    const int32_t times = pass->options->iterations;
    if (pass->count || (visum_max32(frame->width, frame->height) - 1) * times >= VISUM_MAX_WINDOW)
        return times;
    frame->width = (frame->width - 1) * times + 1;
    frame->height = (frame->height - 1) * times + 1;
    frame->left *= times;
    frame->top *= times;
    return 1;
}

static void take_extremes(visum_call *call, const visum_image *src, const visum_image *dst,
                          bool dilates)
{
    const size_t mark = visum_scratch_mark(call);
    extremes_pass pass = make_pass(call, dilates);
    const int32_t times = join_iterations(&pass);
    const visum_image other = times > 1 ? scratch_like(call, dst) : *dst;
    pass.frame.dst = visum_view_of(src);
    for (int32_t left = times; left; left--) {
        pass.frame.src = pass.frame.dst;
        pass.frame.dst = visum_view_of(left % 2 ? dst : &other);
        run_pass(call, &pass);
    }
    visum_scratch_rewind(call, mark);
}

static void erode(visum_call *call)
{
    take_extremes(call, &call->in[0], &call->out[0], false);
}

static void dilate(visum_call *call)
{
    take_extremes(call, &call->in[0], &call->out[0], true);
}

static void subtract(visum_call *call, const visum_image *a, const visum_image *b)
{
    visum_any_options defaults;
    visum_op_init_options(&visum_op_def_subtract.info, &defaults, sizeof defaults);
    visum_run_within(call, &visum_op_def_subtract, (const visum_image[]){*a, *b, {0}}, call->out,
                     &defaults);
}

static void morphology(visum_call *call)
{
    const visum_morphology_op op = ((const visum_morphology_options *)call->options)->op;
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    const visum_image first = scratch_like(call, src);
    const bool closes = op == VISUM_MORPHOLOGY_CLOSE || op == VISUM_MORPHOLOGY_BLACKHAT;
    take_extremes(call, src, &first, closes);
    take_extremes(call, op == VISUM_MORPHOLOGY_GRADIENT ? src : &first, dst, !closes);
    if (op == VISUM_MORPHOLOGY_GRADIENT)
        subtract(call, dst, &first);
    else if (op == VISUM_MORPHOLOGY_TOPHAT)
        subtract(call, src, dst);
    else if (op == VISUM_MORPHOLOGY_BLACKHAT)
        subtract(call, dst, src);
}

static visum_status check_element(const visum_image *const *inputs, const void *given)
{
    const visum_morphology_options *options = given;
    (void)inputs;
    if (options->value.count > 1)
        return VISUM_FAIL(VISUM_ERROR_SHAPE, "value has %" PRId64 " numbers; give one",
                          options->value.count);
    if (!is_rectangle(options))
        VISUM_TRY(
            visum_check_area(element_size(options), options->element.rows ? "element" : "size"));
    if (options->element.rows && !count_pixels(options))
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "element is all zeros");
    return visum_check_anchor(options->anchor, element_size(options));
}

static int64_t erode_reach(const void *given)
{
    const visum_morphology_options *options = given;
    return options->iterations * visum_window_reach(element_size(options), options->anchor);
}

static int64_t morphology_reach(const void *options)
{
    return erode_reach(options) *
           (((const visum_morphology_options *)options)->op == VISUM_MORPHOLOGY_GRADIENT ? 1 : 2);
}

/* The size stands `before` other options. */
#define ELEMENT_OPTIONS(before)                                                                    \
    {"shape", "of the element", VISUM_OPTION_CHOICE, offsetof(visum_morphology_options, shape),    \
     .choices = shape_names},                                                                      \
        {"size",                                                                                   \
         "the element's width and height",                                                         \
         VISUM_OPTION_PAIR,                                                                        \
         offsetof(visum_morphology_options, window),                                               \
         3,                                                                                        \
         1,                                                                                        \
         VISUM_MAX_WINDOW,                                                                         \
         .position = (before) + 1},                                                                \
        ANCHOR_OPTION(morphology),                                                                 \
        {"iterations",                                                                             \
         "how often each erosion and each dilation is done",                                       \
         VISUM_OPTION_INT,                                                                         \
         offsetof(visum_morphology_options, iterations),                                           \
         1,                                                                                        \
         1,                                                                                        \
         MAX_ITERATIONS},                                                                          \
        {"element",                                                                                \
         "in place of shape and size: its pixels are those that are not 0",                        \
         VISUM_OPTION_MATRIX,                                                                      \
         offsetof(visum_morphology_options, element),                                              \
         0,                                                                                        \
         -DBL_MAX,                                                                                 \
         DBL_MAX},                                                                                 \
    {                                                                                              \
        "value", "of a constant border; by default that does not count", VISUM_OPTION_LIST,        \
            offsetof(visum_morphology_options, value), 0, -INFINITY, INFINITY                      \
    }

static const char *const shape_names[] = {"rectangle", "cross", "ellipse", NULL};

static const visum_option erode_options[] = {BORDER_OPTION(morphology, VISUM_BORDER_CONSTANT),
                                             ELEMENT_OPTIONS(0)};

static const visum_option morphology_options[] = {
    BORDER_OPTION(morphology, VISUM_BORDER_CONSTANT),
    {"op", "what to compute", VISUM_OPTION_CHOICE, offsetof(visum_morphology_options, op),
     .choices = (const char *const[]){"open", "close", "gradient", "tophat", "blackhat", NULL},
     .position = 1},
    ELEMENT_OPTIONS(1),
};

#define EXTREMES_OP(operation, text, ...)                                                          \
    const visum_op_def visum_op_def_##operation = {                                                \
        .info = {#operation, text,                                                                 \
                 "The element is a rectangle, a cross, an ellipse or any matrix. NaN is skipped.", \
                 1, 1, VISUM_COUNT(erode_options), sizeof(visum_morphology_options)},              \
        FILTER_OPERANDS("the result"),                                                             \
        .options = erode_options,                                                                  \
        .check = check_element,                                                                    \
        .reach = erode_reach,                                                                      \
        .reference = (operation),                                                                  \
        .cpu = (operation),                                                                        \
        .gpu = (operation),                                                                        \
        __VA_ARGS__}

static const char *const erode_trials[] = {"size=3|5|7 shape=rectangle",
                                           "size=1..7x1..7 iterations=1..2",
                                           "size=3..30x3..24 anchor=0..2x0..2 value=[0..1x1]0..300",
                                           "size=1..3x300..400 shape=rectangle|cross", NULL};
static const char *const dilate_trials[] = {
    "size=3|5|7 shape=rectangle", "size=1..9x1..9 value=[0..1x1]0..300",
    "element=[1..5x1..5]0|1|1 iterations=1..3", "size=80..200x1..3 shape=rectangle", NULL};

static const visum_bench_case erode_bench[] = {
    {"5x5", VISUM_U8, 3840, 2160, 1, 1, .options = "size=5", .gpu_target = 12, .cpu_target = 1},
    {"31x31", VISUM_U8, 3840, 2160, 1, 1, .options = "size=31", .cpu_target = 1},
    {0},
};

static const visum_bench_case dilate_bench[] = {
    {"7x7 ellipse, 3 channels", VISUM_U8, 3840, 2160, 3, 1, .options = "size=7 shape=ellipse",
     .cpu_target = 1},
    {0},
};

EXTREMES_OP(erode, "Takes the least value around each pixel", .trials = erode_trials,
            .bench = erode_bench);
EXTREMES_OP(dilate, "Takes the greatest value around each pixel", .trials = dilate_trials,
            .bench = dilate_bench);

static const visum_bench_case morphology_bench[] = {
    {"open, 5x5", VISUM_U8, 3840, 2160, 1, 1, .options = "size=5", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_morphology = {
    .info = {VISUM_OP_INFO(morphology, 1, 1), .summary = "Combines erosion and dilation",
             .details =
                 "open erodes and then dilates, and close does the reverse. gradient is the "
                 "dilation less the erosion, "
                 "tophat the image less its opening, and blackhat its closing less the image."},
    FILTER_OPERANDS("the result"),
    .options = morphology_options,
    .flags = VISUM_OP_GENERATED,
    .check = check_element,
    .reach = morphology_reach,
    .reference = morphology,
    .cpu = morphology,
    .gpu = morphology,
    .trials = (const char *const[]){"size=1..5x1..5 iterations=1..2", NULL},
    .bench = morphology_bench,
};

VISUM_DEFINE_FUNCTIONS(morphology)

visum_status visum_erode(visum_stream *stream, const visum_image *src, const visum_image *dst,
                         const visum_morphology_options *options)
{
    return visum_op_run(&visum_op_def_erode.info, stream, &src, &dst, options);
}

visum_status visum_dilate(visum_stream *stream, const visum_image *src, const visum_image *dst,
                          const visum_morphology_options *options)
{
    return visum_op_run(&visum_op_def_dilate.info, stream, &src, &dst, options);
}
