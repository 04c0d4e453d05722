/* non_max_suppression. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "ops/detect/boxes_host.h"
#include "ops/detect/sort_host.h"
#include "ops/detect/suppress_cpu.h"

extern const visum_module visum_module_suppress;

static suppress_task task_of(visum_call *call)
{
    const visum_non_max_suppression_options *options = call->options;
    const visum_image *in = call->in;
    suppress_task task = {box_list_of(&in[0], options->format),
                          visum_view_of(&in[1]),
                          visum_view_of(&in[2]),
                          in[1].type,
                          in[2].type,
                          options->min_score,
                          (float)options->threshold,
                          .lists = visum_make_key_lists(call, in->height, in->batch, 3),
                          .indices = visum_view_of(&call->out[0]),
                          .count = visum_view_of(&call->out[1])};
    task.kept = task.lists.counts + in->batch;
    task.candidates = visum_scratch(call, in->height * in->batch * (int64_t)sizeof(candidate));
    return task;
}

static void rank_on_cpu(visum_call *call, const suppress_task *task)
{
    const key_lists *lists = &task->lists;
    for (int64_t image = 0; image < lists->batch && visum_call_live(call); image++) {
        sort_key *keys = lists->keys + image * lists->capacity;
        for (uint32_t row = 0; row < (uint32_t)lists->capacity; row++)
            lists->counts[image] += find_score_key(&keys[lists->counts[image]], task, image, row);
        for (int64_t place = 0; place < task->indices.width; place++)
            write_index(task, image, place, -1);
    }
    visum_sort_keys(call, lists);
}

static void suppress_reference(visum_call *call)
{
    const suppress_task task = task_of(call);
    rank_on_cpu(call, &task);
    for (int64_t image = 0; image < task.lists.batch && visum_call_live(call); image++) {
        const sort_key *sorted = task.lists.sorted + image * task.lists.capacity;
        int64_t count = 0;
        for (uint32_t i = 0; i < list_length(&task.lists, image); i++) {
            const candidate box = read_candidate(&task, image, index_in_key(sorted[i]));
            bool is_kept = true;
            for (int64_t k = 0; k < count && is_kept; k++)
                is_kept = !suppresses(&task.candidates[k], &box, task.threshold);
            if (is_kept) {
                write_index(&task, image, count, box.row);
                task.candidates[count++] = box;
            }
        }
        *(int64_t *)visum_row(&task.count, image, 0) = count;
    }
}

static void suppress_cpu(visum_call *call)
{
    suppress_work work = {task_of(call)};
    work.edges = visum_scratch(call, 4 * edge_plane_floats(&work.task) * work.task.lists.batch *
                                         (int64_t)sizeof(float));
    rank_on_cpu(call, &work.task);
    visum_parallel(call, work.task.lists.batch, visum_suppress_image_for(call), &work);
}

static void suppress_gpu(visum_call *call)
{
    suppress_task task = task_of(call);
    const int64_t batch = task.lists.batch, runs = runs_in_chunk(&task);
    task.rivals = visum_scratch(call, batch * runs * 32 * runs * (int64_t)sizeof *task.rivals);
    visum_launch(call, &visum_module_suppress, "suppress_enlist",
                 grid_for_lists(visum_max(task.lists.capacity, task.indices.width), batch), &task);
    visum_sort_keys(call, &task.lists);
    visum_launch(call, &visum_module_suppress, "suppress_gather",
                 grid_for_lists(task.lists.capacity, batch), &task);
    for (; task.chunk * SUPPRESS_CHUNK < task.lists.capacity; task.chunk++) {
        visum_grid pairs = grid_for_lists(boxes_to_compare(&task), runs * batch);
        pairs.shared_bytes = 64 * sizeof(candidate);
        visum_launch(call, &visum_module_suppress, "suppress_compare", pairs, &task);
        visum_launch(call, &visum_module_suppress, "suppress_settle",
                     (visum_grid){batch, SUPPRESS_CHUNK, 64 * sizeof(uint32_t)}, &task);
    }
}

static visum_status plan_suppression(const visum_op_def *op, const visum_image *const *inputs,
                                     const void *options, visum_image *outputs)
{
    const visum_image *boxes = inputs[0];
    const int64_t capacity = ((const visum_non_max_suppression_options *)options)->capacity;
    VISUM_TRY(visum_check_boxes(boxes));
    for (int i = 1; i < 3; i++)
        if (inputs[i] && (inputs[i]->width != boxes->height || inputs[i]->height != 1 ||
                          inputs[i]->batch != boxes->batch))
            return VISUM_FAIL(VISUM_ERROR_SHAPE,
                              "%s is %s; it must be one row of %" PRId64
                              " numbers, one for each box, in a batch of %" PRId64,
                              op->inputs[i].name, visum_describe_shape(inputs[i]).text,
                              boxes->height, boxes->batch);
    outputs[0] =
        visum_dense_image(VISUM_S64, capacity < 1 ? boxes->height : capacity, 1, 1, boxes->batch);
    outputs[1] = visum_dense_image(VISUM_S64, 1, 1, 1, boxes->batch);
    return VISUM_OK;
}

static const visum_option non_max_suppression_options[] = {
    FORMAT_OPTION(non_max_suppression),
    {"threshold", "of the intersection over the union, above which the worse box goes",
     VISUM_OPTION_REAL, offsetof(visum_non_max_suppression_options, threshold), 0.5, 0, 1,
     .position = 1},
    {"min_score", "boxes that score less are dropped", VISUM_OPTION_REAL,
     offsetof(visum_non_max_suppression_options, min_score), -INFINITY, -DBL_MAX, DBL_MAX},
    CAPACITY_OPTION(non_max_suppression, VISUM_AUTO),
};

static const visum_bench_case non_max_suppression_bench[] = {
    {"1,000 boxes", VISUM_F32, 4, 1000, 1, 1, .options = "min_score=0", .cpu_target = 1},
    {"20,000 boxes", VISUM_F32, 4, 20000, 1, 1, .options = "min_score=0", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_non_max_suppression = {
    .info = {VISUM_OP_INFO(non_max_suppression, 3, 2),
             .summary = "Keeps the best of the boxes that overlap",
             .details = "It gives their rows, from the best score down."},
    .inputs = {BOXES_INPUT,
               {"scores", "one for each box", VISUM_OPERAND_VECTOR,
                .types = 1 << VISUM_F32 | 1 << VISUM_F64, .max_channels = 1},
               {"labels", "boxes whose labels differ leave each other alone", VISUM_OPERAND_VECTOR,
                .optional = 1, .types = 1 << VISUM_S32 | 1 << VISUM_S64, .max_channels = 1}},
    .outputs = {{"indices", "the rows of the boxes that are kept", VISUM_OPERAND_VECTOR},
                COUNT_OUTPUT},
    .options = non_max_suppression_options,
    .plan = plan_suppression,
    .reference = suppress_reference,
    .cpu = suppress_cpu,
    .gpu = suppress_gpu,
    .trials = (const char *const[]){"threshold=0|0..1|1",
                                    "threshold=0.2..0.8 min_score=0..120 capacity=1..300", NULL},
    .bench = non_max_suppression_bench,
};

VISUM_DEFINE_INIT(non_max_suppression)

visum_status visum_non_max_suppression(visum_stream *stream, const visum_image *boxes,
                                       const visum_image *scores, const visum_image *labels,
                                       const visum_image *indices, const visum_image *count,
                                       const visum_non_max_suppression_options *options)
{
    return visum_run_for_list(&visum_op_def_non_max_suppression, stream,
                              (const visum_image *[]){boxes, scores, labels},
                              (const visum_image *[]){indices, count}, options);
}
