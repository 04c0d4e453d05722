/* integral: the descriptor and the CPU's driver. */
#include <math.h>

#include "core/op.h"
#include "ops/stats/integral_drivers.h"

enum {
    JOB_ENTRIES = 1 << 17,
    ROW_COST_ENTRIES = 32, /* what starting a row costs */
    LEAST_BAND_ROWS = 32,
    INTEGER_TABLES = 1 << VISUM_U32 | 1 << VISUM_S32 | 1 << VISUM_U64 | 1 << VISUM_S64
};

static bool is_signed_integer(visum_type type)
{
    return type == VISUM_S8 || type == VISUM_S16 || type == VISUM_S32 || type == VISUM_S64;
}

static bool is_integer(visum_type type)
{
    return type <= VISUM_S32 || type >= VISUM_U64;
}

/* No entry's magnitude is larger, for an image of integers. */
static double largest_entry(visum_type type, int64_t pixels, visum_integral_kind kind)
{
    const double range = ldexp(1, 8 * visum_element_size(type));
    const double largest = is_signed_integer(type) ? range / 2 : range - 1;
    return (double)pixels * largest * (kind == VISUM_INTEGRAL_SQUARES ? largest : 1);
}

integral_task visum_integral_task(const visum_call *call)
{
    const visum_image *src = &call->in[0], *table = &call->out[0];
    const uint64_t top_bit = (uint64_t)1 << (8 * visum_element_size(src->type) - 1);
    return (integral_task){.src = visum_view_of(src),
                           .table = visum_view_of(table),
                           .channels = src->channels,
                           .sign_bit = is_signed_integer(src->type) ? top_bit : 0,
                           .type = src->type,
                           .kind = ((const visum_integral_options *)call->options)->kind,
                           .arithmetic = table->type == VISUM_F64               ? INTEGRAL_REAL
                                         : visum_element_size(table->type) == 4 ? INTEGRAL_WRAP32
                                                                                : INTEGRAL_WRAP64};
}

bool visum_integral_is_whole(const integral_task *task)
{
    return task->arithmetic == INTEGRAL_REAL && task->kind != VISUM_INTEGRAL_TILTED &&
           is_integer(task->type) &&
           largest_entry(task->type, task->src.width * task->src.height, task->kind) < 0x1p51;
}

/* Bands cost a second reading of the source, so they serve only threads that would be idle. */
static int64_t count_bands(const integral_task *task, int64_t entries, int workers)
{
    if (task->arithmetic == INTEGRAL_REAL || task->kind == VISUM_INTEGRAL_TILTED)
        return 1;
    const int64_t most = visum_min(entries / JOB_ENTRIES, task->table.height / LEAST_BAND_ROWS);
    return visum_max(visum_min(workers / task->src.batch, most), 1);
}

static void integral_cpu(visum_call *call)
{
    integral_plan plan = {.task = visum_integral_task(call)};
    if (visum_integral_is_whole(&plan.task))
        plan.task.arithmetic = INTEGRAL_WHOLE_F64;
    const visum_view *table = &plan.task.table;
    const int64_t pixel_size = visum_pixel_bytes(&call->out[0]);
    const int64_t entries = (table->width * plan.task.channels + ROW_COST_ENTRIES) * table->height;
    plan.band_rows = visum_div_up(table->height, count_bands(&plan.task, entries, call->workers));
    plan.bands = visum_div_up(table->height, plan.band_rows);
    plan.images_per_job = visum_div_up(JOB_ENTRIES, entries);
    plan.row_size = visum_round_up(table->width * pixel_size, 64);
    const int64_t diagonals =
        plan.task.kind == VISUM_INTEGRAL_TILTED ? 2 * (table->width + table->height) : 0;
    plan.workspace_size = visum_round_up(plan.row_size + diagonals * pixel_size, 64);

    const int64_t jobs = visum_div_up(table->batch, plan.images_per_job) * plan.bands;
    plan.workspaces = visum_scratch(call, visum_workers(call, jobs) * plan.workspace_size);
    if (plan.bands > 1) {
        const int64_t summed = table->batch * (plan.bands - 1);
        plan.column_sums = visum_scratch(call, summed * plan.row_size);
        visum_parallel(call, summed, visum_integral_sum_band_for(call), &plan);
        visum_parallel(call, table->batch, visum_integral_join_bands_for(call), &plan);
    }
    visum_parallel(call, jobs, visum_integral_make_tables_for(call), &plan);
}

static visum_status check(const visum_image *const *inputs, const void *options)
{
    const visum_type dtype = ((const visum_integral_options *)options)->dtype;
    const bool integers = is_integer(inputs[0]->type);
    if (dtype < 0 || dtype == VISUM_F64 || (integers && INTEGER_TABLES >> dtype & 1))
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_TYPE,
                      "the table's type, dtype, is %s; for src of type %s it must be %sf64",
                      visum_type_name(dtype), visum_type_name(inputs[0]->type),
                      integers ? "u32, s32, u64, s64 or " : "");
}

/* OpenCV's s32 for sums of bytes, while that is enough. */
static visum_type safe_table_type(const visum_image *src, visum_integral_kind kind)
{
    if (!is_integer(src->type))
        return VISUM_F64;
    const double largest = largest_entry(src->type, src->width * src->height, kind);
    if (visum_element_size(src->type) == 1 && kind != VISUM_INTEGRAL_SQUARES && largest < 0x1p31)
        return VISUM_S32;
    return largest < 0x1p63 ? VISUM_S64 : VISUM_F64;
}

static void shapes(const visum_image *const *inputs, const void *options, visum_image *outputs)
{
    const visum_integral_options *chosen = options;
    const visum_image *src = inputs[0];
    const visum_type type = chosen->dtype < 0 ? safe_table_type(src, chosen->kind) : chosen->dtype;
    outputs[0] =
        visum_dense_image(type, src->width + 1, src->height + 1, src->channels, src->batch);
}

static const char *const kind_names[] = {"sum", "squares", "tilted", NULL};

static const visum_option option_table[] = {
    {"kind", "what is summed: the pixels above and to the left, their squares, or a triangle above",
     VISUM_OPTION_CHOICE, offsetof(visum_integral_options, kind), .choices = kind_names},
    {"dtype",
     "the table's type: u32, s32, u64 or s64, which wrap around, or f64; by default, one that "
     "cannot overflow",
     VISUM_OPTION_CHOICE, offsetof(visum_integral_options, dtype), .initial = VISUM_AUTO,
     .choices = visum_type_names},
};

static const char *const trials[] = {"kind=sum dtype=s32",
                                     "kind=squares dtype=u32",
                                     "kind=tilted dtype=s32",
                                     "dtype=u32",
                                     "kind=sum dtype=u64",
                                     "kind=squares dtype=s64",
                                     "dtype=s64",
                                     "dtype=f64",
                                     NULL};

static const visum_bench_case bench[] = {
    {"to 32 bits", VISUM_U8, 3840, 2160, 1, 1, .options = "dtype=s32", .gpu_target = 25,
     .cpu_target = 1},
    {"squares, to 64 bits", VISUM_U8, 3840, 2160, 1, 1, .options = "kind=squares dtype=f64",
     .gpu_target = 38, .cpu_target = 1},
    {"odd view", VISUM_U8, 3837, 2160, 1, 1, .options = "dtype=s32", .cpu_target = 1, .offset = 1},
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .options = "dtype=s32", .cpu_target = 1},
    {"tilted", VISUM_U8, 3840, 2160, 1, 1, .options = "kind=tilted dtype=s32", .cpu_target = 1},
    {"f32", VISUM_F32, 3840, 2160, 1, 1, .options = "dtype=f64", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_integral = {
    .info = {.name = "integral",
             .summary = "Makes the integral image: of the pixels, of their squares, or tilted",
             .details = "As in OpenCV, the table is one pixel wider and taller than the image. "
                        "Tables of integers are modular: an entry that does not fit wraps around, "
                        "and the sum over a rectangle is still right if that sum fits.",
             .input_count = 1,
             .output_count = 1,
             .option_count = VISUM_COUNT(option_table),
             .options_size = sizeof(visum_integral_options)},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "the table"}},
    .options = option_table,
    .check = check,
    .shapes = shapes,
    .reference = visum_integral_reference,
    .cpu = integral_cpu,
    .gpu = visum_integral_gpu,
    .trials = trials,
    .bench = bench,
};

VISUM_DEFINE_FUNCTIONS(integral)
