/* rect_stddev: the descriptor and the drivers. */
#include <inttypes.h>

#include <visum/scan.h>

#include "core/op.h"
#include "ops/stats/rect_stddev.h"
#include "simd/dispatch.h"

VISUM_SIMD_DECLARE_JOB(visum_rect_stddev_rows)
extern const visum_module visum_module_rect_stddev;

enum {
    JOB_ELEMENTS = 1 << 17,
    TABLE_TYPES = 1 << VISUM_U32 | 1 << VISUM_S32 | 1 << VISUM_U64 | 1 << VISUM_S64 | 1 << VISUM_F64
};

static rect_table table_from(const visum_image *image, const visum_rect_stddev_options *rect)
{
    rect_table table = {visum_view_of(image), image->type};
    if (image->data)
        table.view.data = visum_element_at(image, 0, rect->offset.y, rect->offset.x, 0);
    return table;
}

static rect_stddev_task task_of(const visum_call *call)
{
    const visum_rect_stddev_options *rect = call->options;
    const double area = (double)rect->window.width * rect->window.height;
    rect_stddev_task task = {.sums = table_from(&call->in[0], rect),
                             .squares = table_from(&call->in[1], rect),
                             .dst = visum_view_of(&call->out[0]),
                             .elements = call->out[0].width * call->out[0].channels,
                             .span = rect->window.width * call->out[0].channels,
                             .height = rect->window.height,
                             .area = area,
                             .inverse_area = 1 / area};
    if (task.squares.type != VISUM_F64)
        task.squares.type = visum_element_size(task.squares.type) == 4 ? VISUM_U32 : VISUM_U64;
    return task;
}

static void rect_stddev_reference(visum_call *call)
{
    const rect_stddev_task task = task_of(call);
    for (int64_t image = 0; image < task.dst.batch && visum_call_live(call); image++)
        for (int64_t y = 0; y < task.dst.height; y++)
            for (int64_t element = 0; element < task.elements; element++)
                rect_stddev_at(&task, image, y, element);
}

static void rect_stddev_cpu(visum_call *call)
{
    rect_stddev_plan plan = {task_of(call)};
    plan.rows_per_job = visum_div_up(JOB_ELEMENTS, plan.task.elements);
    visum_parallel(call,
                   visum_div_up(plan.task.dst.batch * plan.task.dst.height, plan.rows_per_job),
                   visum_rect_stddev_rows_for(call), &plan);
}

static void rect_stddev_gpu(visum_call *call)
{
    const rect_stddev_task task = task_of(call);
    const bool narrow = visum_element_size(task.sums.type) == 4 && task.squares.type == VISUM_U32;
    const int64_t stack_rows = (narrow ? RECT_TALL_STACK : RECT_STACK) * task.height;
    const int64_t stacks = task.dst.height / stack_rows * task.height +
                           visum_min(task.dst.height % stack_rows, task.height);
    const int32_t threads = (int32_t)visum_min(visum_round_up(task.elements, 32), RECT_THREADS);
    rect_stddev_args args = {task, .by_height = visum_make_divisor(task.height)};
    const int64_t blocks = visum_plan_grid(&args.grid, task.elements, stacks,
                                           (visum_size){threads, 1}, task.dst.batch);
    visum_launch(call, &visum_module_rect_stddev, narrow ? "rect_stddev_32" : "rect_stddev_64",
                 (visum_grid){blocks, threads}, &args);
}

static visum_status check(const visum_image *const *inputs, const void *options)
{
    const visum_rect_stddev_options *rect = options;
    const visum_image *sums = inputs[0], *squares = inputs[1];
    VISUM_TRY(visum_check_same_shape(sums, "sums", squares, "squares"));
    if ((int64_t)rect->offset.x + rect->window.width >= sums->width ||
        (int64_t)rect->offset.y + rect->window.height >= sums->height)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "the rectangle is %dx%d at (%d, %d); it must fit in the %" PRId64
                          "x%" PRId64 " image that the tables are of",
                          rect->window.width, rect->window.height, rect->offset.x, rect->offset.y,
                          sums->width - 1, sums->height - 1);
    return VISUM_OK;
}

static void shapes(const visum_image *const *inputs, const void *options, visum_image *outputs)
{
    const visum_rect_stddev_options *rect = options;
    const visum_image *sums = inputs[0];
    outputs[0] = visum_dense_image(VISUM_F32, sums->width - rect->offset.x - rect->window.width,
                                   sums->height - rect->offset.y - rect->window.height,
                                   sums->channels, sums->batch);
}

static const visum_option option_table[] = {
    {"size", "the rectangle's width and height", VISUM_OPTION_PAIR,
     offsetof(visum_rect_stddev_options, window), .initial = 3, .min = 1, .max = INT32_MAX,
     .position = 1},
    {"offset", "its left column and top row, for the result's first pixel", VISUM_OPTION_PAIR,
     offsetof(visum_rect_stddev_options, offset), .max = INT32_MAX},
};

static const char *const trials[] = {"size=1x1", "size=1..2x1..2",
                                     "size=1..5x1..4 offset=0..1x0..1", NULL};

static const visum_bench_case bench[] = {
    {"32-bit tables", VISUM_S32, 3841, 2161, 1, 1, .options = "size=22x22"},
    {"f64 tables", VISUM_F64, 3841, 2161, 1, 1, .options = "size=22x22"},
    {0},
};

const visum_op_def visum_op_def_rect_stddev = {
    .info = {.name = "rect_stddev",
             .summary = "Measures the standard deviation in a sliding rectangle, from integrals",
             .details = "The deviation is the population's. The result has a pixel for each place "
                        "where the rectangle fits. Tables of integers may have wrapped around, if "
                        "each rectangle's own sums fit.",
             .input_count = 2,
             .output_count = 1,
             .option_count = VISUM_COUNT(option_table),
             .options_size = sizeof(visum_rect_stddev_options)},
    .inputs = {{.name = "sums", .help = "the integral image", .types = TABLE_TYPES},
               {.name = "squares", .help = "that of the squares", .types = TABLE_TYPES}},
    .outputs = {{.name = "dst", .help = "the deviations, in f32"}},
    .options = option_table,
    .check = check,
    .shapes = shapes,
    .reference = rect_stddev_reference,
    .cpu = rect_stddev_cpu,
    .gpu = rect_stddev_gpu,
    .trials = trials,
    .bench = bench,
};

VISUM_DEFINE_INIT(rect_stddev)

visum_status visum_rect_stddev(visum_stream *stream, const visum_image *sums,
                               const visum_image *squares, const visum_image *dst,
                               const visum_rect_stddev_options *options)
{
    const visum_image *inputs[] = {sums, squares};
    return visum_op_run(&visum_op_def_rect_stddev.info, stream, inputs, &dst, options);
}
