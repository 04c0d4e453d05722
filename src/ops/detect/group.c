/* The drivers of grouping, and group_rectangles. */
#include "core/serial_atomics.h"

#include "ops/detect/group_host.h"
#include "ops/detect/group_steps.h"
#include "ops/detect/sort_host.h"

extern const visum_module visum_module_group;

static visum_view output_from(const visum_call *call, int index, int64_t first)
{
    if (index >= call->op->info.output_count || !call->out[index].data)
        return (visum_view){.height = call->out[0].height};
    visum_view view = visum_view_of(&call->out[index]);
    view.data = visum_row(&view, first, 0);
    return view;
}

group_task visum_start_grouping(visum_call *call, group_rules rules, int64_t capacity,
                                int64_t first, int64_t batch)
{
    const int64_t members = capacity * batch;
    group_task task = {rules, visum_make_key_lists(call, capacity, batch, 2)};
    task.kept = task.lists.counts + batch;
    task.members = visum_scratch(call, members * (int64_t)sizeof *task.members);
    task.nodes = visum_scratch(call, nodes_below((int32_t)capacity, TREE_TOP + 1) * batch *
                                         (int64_t)sizeof *task.nodes);
    task.parents = visum_scratch(call, members * (int64_t)sizeof *task.parents);
    task.totals = visum_scratch(call, members * (int64_t)sizeof *task.totals);
    task.boxes = output_from(call, 0, first);
    task.count = output_from(call, 1, first);
    task.weights = output_from(call, 2, first);
    task.scores = output_from(call, 3, first);
    return task;
}

static void bound_tree(const group_work *work)
{
    for (int32_t level = 1; work->count && level <= TREE_TOP; level++)
        for (uint32_t i = 0; i <= (work->count - 1) >> 3 * level; i++)
            bound_node(work, level, i);
}

static void select_on_cpu(const void *context, int64_t image, int worker)
{
    const group_work work = work_on(context, image);
    const uint32_t grouped = work.rules.threshold ? work.count : 0;
    (void)worker;
    for (uint32_t i = 0; i < grouped; i++)
        plant_member(&work, i);
    if (grouped)
        bound_tree(&work);
    for (uint32_t i = 0; i < grouped; i++)
        link_member(&work, i);
    for (uint32_t i = 0; i < grouped; i++)
        total_member(&work, i);
    for (uint32_t i = 0; i < grouped; i++)
        plant_group(&work, i);
    if (grouped)
        bound_tree(&work);
    for (uint32_t i = 0; i < work.count; i++)
        select_group(&work, i);
}

static void select_on_gpu(visum_call *call, const group_task *task)
{
    const key_lists *lists = &task->lists;
    const visum_grid items = grid_for_lists(threads_for_steps(lists), lists->batch),
                     trees = {visum_div_up(lists->capacity, TREE_LEAVES) * lists->batch,
                              TREE_THREADS, 0};
    if (task->rules.threshold) {
        visum_launch(call, &visum_module_group, "group_plant_members", trees, task);
        visum_launch(call, &visum_module_group, "group_link", items, task);
        visum_launch(call, &visum_module_group, "group_total", items, task);
        visum_launch(call, &visum_module_group, "group_plant_groups", trees, task);
    }
    visum_launch(call, &visum_module_group, "group_select", items, task);
}

void visum_finish_grouping(visum_call *call, const group_task *task)
{
    key_lists kept = task->lists;
    kept.counts = task->kept;
    if (!call->gpu && call->stream->device.level == VISUM_CPU_REFERENCE) {
        for (int64_t image = 0; image < kept.batch && visum_call_live(call); image++)
            visum_group_reference(task, image);
        return;
    }
    if (task->rules.threshold)
        visum_sort_keys(call, &task->lists);
    if (call->gpu)
        select_on_gpu(call, task);
    else
        visum_parallel(call, kept.batch, select_on_cpu, task);
    visum_sort_keys(call, &kept);
    if (call->gpu)
        visum_launch(call, &visum_module_group, "group_deliver",
                     grid_for_lists(task->boxes.height, kept.batch), task);
    for (int64_t image = 0; !call->gpu && image < kept.batch && visum_call_live(call); image++)
        for (uint32_t row = 0; row < task->boxes.height; row++)
            deliver_group(task, image, row);
}

static void group_rectangles(visum_call *call)
{
    const visum_group_rectangles_options *options = call->options;
    const visum_image *boxes = &call->in[0];
    const group_list_args args = {
        visum_start_grouping(call, (group_rules){options->eps, options->threshold}, boxes->height,
                             0, boxes->batch),
        box_list_of(boxes, VISUM_BOXES_XYWH)};
    if (call->gpu)
        visum_launch(call, &visum_module_group, "group_enlist",
                     grid_for_lists(boxes->height, boxes->batch), &args);
    for (int64_t image = 0; !call->gpu && image < boxes->batch && visum_call_live(call); image++)
        for (uint32_t row = 0; row < boxes->height; row++)
            enlist_box(&args, image, row);
    visum_finish_grouping(call, &args.task);
}

static visum_status plan_groups(const visum_op_def *op, const visum_image *const *inputs,
                                const void *options, visum_image *outputs)
{
    const int64_t asked = ((const visum_group_rectangles_options *)options)->capacity,
                  capacity = asked < 1 ? inputs[0]->height : asked, batch = inputs[0]->batch;
    (void)op;
    outputs[0] = visum_dense_image(VISUM_S32, 4, capacity, 1, batch);
    outputs[1] = visum_dense_image(VISUM_S64, 1, 1, 1, batch);
    outputs[2] = visum_dense_image(VISUM_S32, capacity, 1, 1, batch);
    return visum_check_boxes(inputs[0]);
}

static const visum_option group_rectangles_options[] = {
    {"threshold", "a group is kept if it has more boxes than this; 0 leaves the boxes as they are",
     VISUM_OPTION_INT, offsetof(visum_group_rectangles_options, threshold), 1, 0, INT32_MAX,
     .position = 1},
    {"eps", "how far the edges of a group's boxes may differ, as a share of their mean side",
     VISUM_OPTION_REAL, offsetof(visum_group_rectangles_options, eps), 0.2, 0, 2, .position = 2},
    CAPACITY_OPTION(group_rectangles, VISUM_AUTO),
};

static const visum_bench_case group_rectangles_bench[] = {
    {"1,000 boxes", VISUM_S32, 4, 1000, 1, 1, .cpu_target = 1},
    {"100,000 boxes", VISUM_S32, 4, 100000, 1, 1},
    {0},
};

const visum_op_def visum_op_def_group_rectangles = {
    .info = {VISUM_OP_INFO(group_rectangles, 1, 3), .summary = "Merges boxes that are alike",
             .details = "It is OpenCV's groupRectangles."},
    .inputs = {BOXES_INPUT},
    .outputs = {{"groups", "the mean of each group", VISUM_OPERAND_BOXES},
                COUNT_OUTPUT,
                {"weights", "how many boxes each has", VISUM_OPERAND_VECTOR, .optional = 1}},
    .options = group_rectangles_options,
    .flags = VISUM_OP_SCALAR,
    .plan = plan_groups,
    .reference = group_rectangles,
    .cpu = group_rectangles,
    .gpu = group_rectangles,
    .trials = (const char *const[]){"threshold=0..4",
                                    "threshold=1..2 eps=0|0..0.1|0..2 capacity=1..40", NULL},
    .bench = group_rectangles_bench,
};

VISUM_DEFINE_INIT(group_rectangles)

visum_status visum_group_rectangles(visum_stream *stream, const visum_image *boxes,
                                    const visum_image *groups, const visum_image *count,
                                    const visum_image *weights,
                                    const visum_group_rectangles_options *options)
{
    return visum_run_for_list(&visum_op_def_group_rectangles, stream, &boxes,
                              (const visum_image *[]){groups, count, weights}, options);
}
