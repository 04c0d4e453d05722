/* lut: its descriptor, its reference and its drivers. */
#include <inttypes.h>
#include <string.h>

#include "core/move.h"
#include "ops/arith/lut_cpu.h"
#include "ops/arith/named.h"

extern const visum_module visum_module_lut1, visum_module_lut2, visum_module_lut4,
    visum_module_lut8;

static void lut_reference(visum_call *call)
{
    const visum_image *src = &call->in[0], *table = &call->in[1], *mask = &call->in[2],
                      *dst = &call->out[0];
    const int64_t pixels = visum_call_live(call) ? dst->batch * dst->height * dst->width : 0;
    for (int64_t i = 0; i < pixels; i++) {
        const int64_t x = i % dst->width, y = i / dst->width % dst->height,
                      n = i / dst->width / dst->height;
        if (mask->data && !*visum_element_at(mask, n, y, x, 0))
            continue;
        for (int64_t c = 0; c < dst->channels; c++) {
            const int64_t index = (int64_t)visum_load_double(
                visum_element_at(src, n, y, x, c % src->channels), 0, src->type);
            memcpy(visum_element_at(dst, n, y, x, c),
                   visum_element_at(table, 0, index / table->width, index % table->width,
                                    c % table->channels),
                   visum_type_size(dst->type));
        }
    }
}

/* The table as one row with no gaps. */
static visum_image table_row(visum_call *call)
{
    visum_image table = call->in[1];
    if (visum_rows_are_contiguous(&table))
        return table;
    table.width = table.height;
    table.height = 1;
    table.pixel_stride = table.row_stride;
    const visum_image row =
        visum_scratch_image(call, table.type, table.width, 1, table.channels, 1);
    visum_move(call, &table, &row);
    return row;
}

static lut_task plan_task(visum_call *call)
{
    const visum_image table = table_row(call);
    visum_image src = call->in[0], mask = call->in[2], dst = call->out[0];
    if (visum_rows_are_contiguous(&src) && visum_rows_are_contiguous(&mask) &&
        visum_rows_are_contiguous(&dst)) {
        visum_join_rows(&src);
        visum_join_rows(&mask);
        visum_join_rows(&dst);
    }
    lut_task task = {.src = visum_view_of(&src),
                     .mask = visum_view_of(&mask),
                     .dst = visum_view_of(&dst),
                     .table = table.data,
                     .entry_stride = visum_pixel_bytes(&table),
                     .channels = dst.channels,
                     .index_bytes = visum_element_size(src.type),
                     .value_bytes = visum_element_size(dst.type),
                     .src_has_channels = src.channels == dst.channels,
                     .table_has_channels = table.channels == dst.channels};
    /* Where channels do not matter, each is taken as a pixel. */
    if (table.channels == 1 && !mask.width) {
        task.dst.width *= task.channels;
        task.channels = 1;
    }
    return task;
}

static void lut_cpu(visum_call *call)
{
    const lut_task task = plan_task(call);
    const int64_t pixels = task.dst.width * task.dst.height * task.dst.batch;
    visum_parallel(call, visum_div_up(pixels, LUT_JOB_PIXELS), visum_lut_job_for(call), &task);
}

static void lut_gpu(visum_call *call)
{
    static const visum_module *const modules[] = {[1] = &visum_module_lut1,
                                                  [2] = &visum_module_lut2,
                                                  [4] = &visum_module_lut4,
                                                  [8] = &visum_module_lut8};
    lut_task task = plan_task(call);
    const bool are_bytes = task.index_bytes == 1 && task.value_bytes == 1 && !task.mask.width &&
                           task.src_has_channels && task.channels <= LUT_BYTE_CHANNELS;
    /* A row that is not aligned has a chunk more. */
    const int64_t row_bytes = task.dst.width * task.channels * task.value_bytes;
    const int64_t turns =
        visum_div_up(visum_div_up(row_bytes, LUT_CHUNK_BYTES) + 1, are_bytes ? LUT_BYTE_CHUNKS : 1);
    const int threads = (int)visum_min(visum_round_up(turns, 32), LUT_THREADS);
    task.parts = visum_div_up(turns, threads);
    const visum_grid grid = {task.parts * task.dst.height * task.dst.batch, threads,
                             are_bytes ? 256 * task.channels : 0};
    const visum_module *module = modules[task.value_bytes];
    visum_launch(call, module, are_bytes ? "lut_bytes" : module->name, grid, &task);
}

static visum_status lut_check(const visum_image *const *inputs, const void *options)
{
    (void)options;
    const visum_image *src = inputs[0], *table = inputs[1];
    const int64_t entries = visum_table_entries(src->type);
    if (table->width * table->height != entries || visum_min(table->width, table->height) > 1 ||
        table->batch > 1)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "table is %s; for src of type %s it must be one row or column of %" PRId64
                          " entries",
                          visum_describe_shape(table).text, visum_type_name(src->type), entries);
    if (src->channels != table->channels && visum_min(src->channels, table->channels) > 1)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "table has %" PRId64 " channels, but src has %" PRId64
                          "; they must match, or one of them must have 1",
                          table->channels, src->channels);
    return VISUM_OK;
}

static void lut_shapes(const visum_image *const *inputs, const void *options, visum_image *outputs)
{
    (void)options;
    const visum_image *src = inputs[0], *table = inputs[1];
    outputs[0] = visum_dense_image(table->type, src->width, src->height,
                                   visum_max(src->channels, table->channels), src->batch);
}

static const visum_bench_case lut_bench[] = {
    {"u8", VISUM_U8, 3840, 2160, 1, 1, .cpu_target = 1},
    {"u8, odd view", VISUM_U8, 3837, 2160, 1, 1, .cpu_target = 1, .offset = 1},
    {"a table for each of 3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_lut = {
    .info = {.name = "lut",
             .summary = "Replaces each value by its entry in a table",
             .details = "The result has the table's type. A table of one channel serves every "
                        "channel, and one of several turns a gray image into colours.",
             .input_count = 3,
             .output_count = 1},
    .inputs = {{"src", "the image", .types = 1 << VISUM_U8 | 1 << VISUM_U16},
               {"table", "a row or a column of 256 entries, or for u16 of 65,536",
                VISUM_OPERAND_TABLE, .types = VISUM_TYPES_ALL},
               MASK_INPUT(1)},
    ONE_RESULT,
    .flags = VISUM_OP_IN_PLACE,
    .check = lut_check,
    .shapes = lut_shapes,
    .reach = visum_formula_reach,
    .reference = lut_reference,
    .cpu = lut_cpu,
    .gpu = lut_gpu,
    .bench = lut_bench,
};

visum_status visum_lut(visum_stream *stream, const visum_image *src, const visum_image *table,
                       const visum_image *mask, const visum_image *dst)
{
    return visum_op_run(&visum_op_def_lut.info, stream, (const visum_image *[]){src, table, mask},
                        &dst, NULL);
}
