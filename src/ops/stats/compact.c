/* compact: the descriptor, the reference and the drivers. */
#include <inttypes.h>
#include <string.h>

#include <visum/scan.h>

#include "core/op.h"
#include "ops/stats/compact.h"
#include "simd/dispatch.h"

VISUM_SIMD_DECLARE_JOB(visum_compact_count)
VISUM_SIMD_DECLARE_JOB(visum_compact_move)
extern const visum_module visum_module_compact;

enum { JOB_PIXELS = 1 << 17, PARTS_PER_WORKER = 4 };

/* For front ends, which allocate the list. In C its width is the capacity. */
typedef struct compact_options {
    uint32_t size;
    int32_t capacity;
} compact_options;

static void compact_reference(visum_call *call)
{
    const visum_image *src = &call->in[0], *mask = &call->in[1], *dst = &call->out[0];
    for (int64_t image = 0; image < src->batch && visum_call_live(call); image++) {
        int64_t count = 0;
        memset(visum_element_at(dst, image, 0, 0, 0), 0, (size_t)visum_row_bytes(dst));
        for (int64_t y = 0; y < src->height; y++) {
            for (int64_t x = 0; x < src->width; x++) {
                if (!*visum_element_at(mask, image, y, x, 0))
                    continue;
                if (count < dst->width)
                    memcpy(visum_element_at(dst, image, 0, count, 0),
                           visum_element_at(src, image, y, x, 0), (size_t)visum_pixel_bytes(src));
                count++;
            }
        }
        *(int64_t *)visum_element_at(&call->out[1], image, 0, 0, 0) = count;
    }
}

static compact_task task_of(const visum_call *call, int64_t run_pixels)
{
    visum_image src = call->in[0], mask = call->in[1];
    if (visum_rows_are_contiguous(&src) && visum_rows_are_contiguous(&mask)) {
        visum_join_rows(&src);
        visum_join_rows(&mask);
    }
    return (compact_task){.src = visum_view_of(&src),
                          .mask = visum_view_of(&mask),
                          .dst = visum_view_of(&call->out[0]),
                          .count = visum_view_of(&call->out[1]),
                          .pixel_size = visum_pixel_bytes(&src),
                          .row_runs = visum_div_up(src.width, run_pixels)};
}

/* Into at most `parts` parts, each a multiple of `granule` runs. */
static void divide(visum_call *call, compact_task *task, int64_t parts, int64_t granule)
{
    const int64_t runs = task->row_runs * task->src.height;
    parts = visum_clamp(parts, 1, COMPACT_MAX_PARTS);
    task->part_runs = visum_round_up(visum_div_up(runs, parts), granule);
    task->parts = visum_div_up(runs, task->part_runs);
    if (task->parts > 1)
        task->kept = visum_scratch(call, task->src.batch * task->parts * (int64_t)sizeof(int64_t));
}

static void compact_cpu(visum_call *call)
{
    compact_task task = task_of(call, COMPACT_CPU_RUN);
    const int64_t pixels = task.src.width * task.src.height;
    const int64_t wanted = call->workers > 1 ? (int64_t)call->workers * PARTS_PER_WORKER : 1;
    divide(call, &task, visum_min(wanted / task.src.batch, pixels / JOB_PIXELS), 1);
    task.images_per_job = visum_div_up(JOB_PIXELS, pixels);
    const int64_t jobs = visum_div_up(task.src.batch, task.images_per_job) * task.parts;
    if (task.parts > 1)
        visum_parallel(call, jobs, visum_compact_count_for(call), &task);
    visum_parallel(call, jobs, visum_compact_move_for(call), &task);
}

/* The widest access, up to 4 bytes, that every pixel is aligned to. */
static int64_t widest_unit(const compact_task *task)
{
    const uintptr_t addresses = (uintptr_t)task->src.data | (uintptr_t)task->dst.data |
                                (uintptr_t)(task->pixel_size | task->src.row_stride |
                                            task->src.batch_stride | task->dst.batch_stride | 4);
    return (int64_t)(addresses & -addresses);
}

static void compact_gpu(visum_call *call)
{
    compact_task task = task_of(call, COMPACT_GPU_RUN);
    const int64_t threads =
        visum_min(visum_round_up(task.row_runs * task.src.height, 32), COMPACT_THREADS);
    divide(call, &task, (int64_t)call->gpu->multiprocessors * COMPACT_RESIDENT / task.src.batch,
           threads);
    task.unit = widest_unit(&task);
    const visum_grid grid = {task.src.batch * task.parts, (int)threads, sizeof(compact_shared)};
    if (task.parts > 1)
        visum_launch(call, &visum_module_compact, "compact_count", grid, &task);
    visum_launch(call, &visum_module_compact, "compact_move", grid, &task);
}

static void shapes(const visum_image *const *inputs, const void *options, visum_image *outputs)
{
    const visum_image *src = inputs[0];
    const int64_t capacity = ((const compact_options *)options)->capacity;
    outputs[0] = visum_dense_image(src->type, capacity < 1 ? src->width * src->height : capacity, 1,
                                   src->channels, src->batch);
    outputs[1] = visum_dense_image(VISUM_S64, 1, 1, 1, src->batch);
}

static const visum_option option_table[] = {
    {"capacity", "how many pixels the list holds; by default, as many as the image",
     VISUM_OPTION_INT, offsetof(compact_options, capacity), .initial = VISUM_AUTO, .min = 1,
     .max = INT32_MAX},
};

static const char *const trials[] = {"", "capacity=1..300", NULL};

static const visum_bench_case bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .masked = true},
    {"f32", VISUM_F32, 3840, 2160, 1, 1, .masked = true},
    {"u8, odd view", VISUM_U8, 3837, 2160, 1, 1, .masked = true, .offset = 1},
    {0},
};

const visum_op_def visum_op_def_compact = {
    .info = {.name = "compact",
             .summary = "Lists the pixels that a mask selects, in order",
             .details = "The list is an image of one row. It holds the first pixels if there are "
                        "more than its capacity, and ends in zeros if there are fewer. The count "
                        "is the true one in either case.",
             .input_count = 2,
             .output_count = 2,
             .option_count = VISUM_COUNT(option_table),
             .options_size = sizeof(compact_options)},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL},
               {.name = "mask",
                .help = "pixels are kept where it is not 0",
                .kind = VISUM_OPERAND_MASK,
                .types = 1 << VISUM_U8,
                .max_channels = 1}},
    .outputs = {{.name = "values", .help = "the list"},
                {.name = "total",
                 .help = "how many pixels are selected",
                 .kind = VISUM_OPERAND_SCALAR}},
    .options = option_table,
    .shapes = shapes,
    .reference = compact_reference,
    .cpu = compact_cpu,
    .gpu = compact_gpu,
    .trials = trials,
    .bench = bench,
};

static visum_status warn_of_overflow(const visum_image *values, const visum_image *total)
{
    for (int64_t image = 0; image < total->batch; image++) {
        const int64_t selected = *(const int64_t *)visum_element_at(total, image, 0, 0, 0);
        if (selected > values->width)
            return visum_set_error(VISUM_WARNING_OVERFLOW,
                                   "compact: %" PRId64 " pixels of image %" PRId64
                                   " are selected, but values holds only the first %" PRId64,
                                   selected, image, values->width);
    }
    return VISUM_OK;
}

visum_status visum_compact(visum_stream *stream, const visum_image *src, const visum_image *mask,
                           const visum_image *values, const visum_image *total)
{
    const visum_image *inputs[] = {src, mask}, *outputs[] = {values, total};
    const bool fits = values && values->width > 0 && values->width <= INT32_MAX;
    const compact_options options = {sizeof options, fits ? (int32_t)values->width : VISUM_AUTO};
    const visum_status status =
        visum_op_run(&visum_op_def_compact.info, stream, inputs, outputs, &options);
    if (status < 0 || !values || stream->counting ||
        (visum_stream_gpu(stream) >= 0 && total->memory != VISUM_MEMORY_PAGEABLE))
        return status;
    return warn_of_overflow(values, total);
}
