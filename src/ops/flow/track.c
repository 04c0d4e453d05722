/* track_points. */
#include <inttypes.h>

#include "ops/flow/pyramid.h"
#include "ops/flow/track_cpu.h"

extern const visum_module visum_module_flow_track;

enum { POINTS = 2, INITIAL = 3 };

/* OpenCV measures gradients as 32 times these, and divides their products by 2^20. */
enum { EIGENVALUE_UNIT = 1024 };

static track_args describe_tracking(const visum_call *call, const pyramids *all, int64_t first)
{
    const visum_track_points_options *options = call->options;
    const visum_image *in = call->in;
    const int64_t count = all->pairs;
    track_args args = {
        grid_at(all, 0),
        {(int32_t)in->width, (int32_t)in->height},
        view_of_some(&in[POINTS], first, count),
        view_of_some(&in[INITIAL], first, count),
        view_of_some(&call->out[0], first, count),
        view_of_some(&call->out[1], first, count),
        view_of_some(&call->out[2], first, count),
        in[POINTS].type,
        in[INITIAL].type,
        options->window,
        options->iterations,
        all->rules.levels,
        (float)(options->epsilon * options->epsilon),
        (float)(options->min_eigenvalue * EIGENVALUE_UNIT * options->window * options->window),
        options->check < 0 ? -1 : (float)(options->check * options->check)};
    for (int32_t i = 0; i < args.level_count; i++)
        args.levels[i] = (track_level){all->shapes[i],
                                       {all->frames[i][0], all->frames[i][1]},
                                       {(float)all->shapes[i].width / (float)all->shapes->width,
                                        (float)all->shapes[i].height / (float)all->shapes->height}};
    return args;
}

static void track_points(visum_call *call)
{
    const visum_track_points_options *options = call->options;
    const visum_image *in = call->in;
    int32_t levels = 1;
    while (levels < options->levels &&
           visum_min(in->width, in->height) >> levels >= options->window)
        levels++;
    pyramids all = visum_plan_pyramids(in, (pyramid_rules){0.5, levels});
    const int64_t at_once = visum_place_pyramids(call, &all, in->batch), points = in[POINTS].height;
    for (int64_t first = 0; first < in->batch;
         first = visum_next_part(call, first, at_once, in->batch)) {
        all.pairs = (int32_t)visum_min(at_once, in->batch - first);
        const visum_image a = visum_some_images(&in[0], first, all.pairs),
                          b = visum_some_images(&in[1], first, all.pairs);
        visum_build_pyramids(call, &all, &a, &b, options->order);
        const track_args args = describe_tracking(call, &all, first);
        if (call->gpu)
            visum_launch(
                call, &visum_module_flow_track, "flow_track",
                (visum_grid){points * all.pairs, TRACK_COLUMNS,
                             (int64_t)sizeof(gradient) * GRADIENTS_IN_ROW * count_rows(args.side)},
                &args);
        else
            visum_parallel(call, visum_div_up(points, POINTS_IN_JOB),
                           is_reference(call) ? track_some : visum_track_some_for(call), &args);
    }
}

static visum_status plan_tracking(const visum_op_def *op, const visum_image *const *inputs,
                                  const void *options, visum_image *outputs)
{
    const visum_image *points = inputs[POINTS];
    const int64_t batch = inputs[0]->batch;
    (void)options;
    VISUM_TRY(visum_check_frames(op, inputs));
    if (points->width != 2)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "points has rows of %" PRId64 " numbers; a point has 2", points->width);
    if (points->height > VISUM_MAX_POINTS)
        return VISUM_FAIL(VISUM_ERROR_LIMIT, "points has %" PRId64 " rows; it may have %d",
                          points->height, VISUM_MAX_POINTS);
    if (points->batch != batch && points->batch != 1)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "points holds %" PRId64 " lists for %" PRId64
                          " pairs of frames; give one, or one for each",
                          points->batch, batch);
    if (inputs[INITIAL])
        VISUM_TRY(visum_check_same_shape(inputs[INITIAL], "initial", points, "points"));
    outputs[0] = visum_dense_image(VISUM_F32, 2, points->height, 1, batch);
    outputs[1] = visum_dense_image(VISUM_U8, points->height, 1, 1, batch);
    outputs[2] = visum_dense_image(VISUM_F32, points->height, 1, 1, batch);
    return VISUM_OK;
}

static const visum_option track_points_options[] = {
    ORDER_OPTION(visum_track_points_options),
    {"window", "the side of what is matched around a point", VISUM_OPTION_INT,
     offsetof(visum_track_points_options, window), 21, 3, MAX_TRACK_SIDE},
    {"levels", "of the pyramid, at most, with the frame itself", VISUM_OPTION_INT,
     offsetof(visum_track_points_options, levels), 4, 1, MAX_TRACK_LEVELS},
    {"iterations", "at each level, at most", VISUM_OPTION_INT,
     offsetof(visum_track_points_options, iterations), 30, 1, 1000},
    {"epsilon", "a shorter step ends them", VISUM_OPTION_REAL,
     offsetof(visum_track_points_options, epsilon), 0.01, 0, 10},
    {"min_eigenvalue", "a flatter window is lost; in OpenCV's units", VISUM_OPTION_REAL,
     offsetof(visum_track_points_options, min_eigenvalue), 1e-4, 0, 1e6},
    {"check", "track back too, and lose a point unless it returns to within so many pixels",
     VISUM_OPTION_REAL, offsetof(visum_track_points_options, check), VISUM_AUTO, 0, 1e6},
};

static const visum_bench_case track_points_bench[] = {
    {"10,000 points", VISUM_U8, 1920, 1080, 1, 1, .gpu_target = 200, .cpu_target = 1,
     .moves = true},
    {0},
};

#define POINTS_INPUT(name, help, is_optional)                                                      \
    {                                                                                              \
        name, help, VISUM_OPERAND_POINTS, is_optional, 1 << VISUM_F32 | 1 << VISUM_F64, 1, 1       \
    }

const visum_op_def visum_op_def_track_points = {
    .info = {VISUM_OP_INFO(track_points, 4, 3),
             .summary = "Follows points from one frame to the next",
             .details = "It is pyramidal Lucas-Kanade. A point that is lost stays where it was."},
    .inputs = {FRAME_INPUT("a", "the first frame"), FRAME_INPUT("b", "the second"),
               POINTS_INPUT("points", "x and y of each, in a", 0),
               POINTS_INPUT("initial", "a guess at where they are in b", 1)},
    .outputs = {{"moved", "x and y of each, in b", VISUM_OPERAND_POINTS},
                {"tracked", "0 for a point that is lost, and 1 for any other",
                 VISUM_OPERAND_VECTOR},
                {"errors", "the mean difference in each window", VISUM_OPERAND_VECTOR,
                 .optional = 1}},
    .options = track_points_options,
    .plan = plan_tracking,
    .reference = track_points,
    .cpu = track_points,
    .gpu = track_points,
    .trials = (const char *const[]){"window=3..31 iterations=1..9",
                                    "window=3..12 check=0.1..9 min_eigenvalue=0|0.001", NULL},
    .bench = track_points_bench,
};

VISUM_DEFINE_INIT(track_points)

visum_status visum_track_points(visum_stream *stream, const visum_image *a, const visum_image *b,
                                const visum_image *points, const visum_image *initial,
                                const visum_image *moved, const visum_image *tracked,
                                const visum_image *errors,
                                const visum_track_points_options *options)
{
    return visum_op_run(&visum_op_def_track_points.info, stream,
                        (const visum_image *[]){a, b, points, initial},
                        (const visum_image *[]){moved, tracked, errors}, options);
}
