/* good_features. */
#include <math.h>
#include <string.h>

#include "ops/detect/boxes_host.h"
#include "ops/detect/sort_host.h"
#include "ops/flow/blocks.h"

extern const visum_module visum_module_flow_corners;

static void end_list(const corner_args *args, int64_t count)
{
    pad_corners(args, 0, count, 1);
    *(int64_t *)visum_row(&args->count, 0, 0) = count;
}

static void choose_reference(const corner_args *args)
{
    sort_key *sorted = args->lists.sorted;
    int64_t count = 0;
    for (uint32_t i = 0; i < *args->lists.counts && count < args->points.height; i++) {
        bool is_kept = true;
        for (int64_t k = 0; k < count && is_kept; k++)
            is_kept = !are_too_near(args, place_in_key(sorted[i]), place_in_key(sorted[k]));
        if (is_kept) {
            accept_corner(args, 0, count, sorted[i]);
            sorted[count++] = sorted[i];
        }
    }
    end_list(args, count);
}

static void sift_down(uint64_t *heap, size_t length, size_t at, uint64_t key)
{
    for (size_t child; (child = 2 * at + 1) < length; at = child) {
        child += child + 1 < length && heap[child + 1] < heap[child];
        if (key < heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

/* Most peaks are never looked at, so a heap is quicker than sorting. */
static void choose_on_cpu(const corner_args *args)
{
    uint64_t *heap = (uint64_t *)args->lists.sorted;
    size_t length = *args->lists.counts;
    for (size_t i = length; i--;)
        sift_down(heap, length, i, args->lists.keys[i].high);
    int64_t count = 0;
    for (; length && count < args->points.height; length--) {
        const sort_key best = {*heap};
        if (!is_crowded(args, 0, place_in_key(best)))
            accept_corner(args, 0, count++, best);
        sift_down(heap, length - 1, 0, heap[length - 1]);
    }
    end_list(args, count);
}

static void choose_corners(visum_call *call, corner_args *args, double min_distance)
{
    const plane_shape *shape = &args->grid.shape;
    args->nearest = (int32_t)fmin(ceil(min_distance * min_distance), INT32_MAX);
    args->cell_side = (int32_t)fmax(ceil(min_distance * M_SQRT1_2), 2);
    args->cell_count =
        (visum_size){shape->width / args->cell_side + 5, shape->height / args->cell_side + 5};
    const int64_t bytes = (int64_t)sizeof *args->cells * args->cell_count.width *
                          args->cell_count.height * args->grid.pairs;
    args->cells = visum_scratch(call, bytes);
    if (call->gpu || is_reference(call))
        visum_sort_keys(call, &args->lists);
    if (call->gpu) {
        visum_clear(call, args->cells, bytes);
        visum_launch(call, &visum_module_flow_corners, "flow_choose_corners",
                     (visum_grid){args->grid.pairs, CORNER_CHUNK, CORNER_SHARED_BYTES}, args);
    } else if (visum_call_live(call)) {
        memset(args->cells, 0, (size_t)bytes);
        (is_reference(call) ? choose_reference : choose_on_cpu)(args);
    }
}

static void find_in_images(visum_call *call, plane_shape shape, int64_t first, int64_t count)
{
    const visum_good_features_options *options = call->options;
    const visum_image src = visum_some_images(call->in, first, count);
    corner_args args = {
        visum_scratch_planes(call, shape, CORNER_PLANES, count),
        view_of_some(&call->in[1], first, count),
        options->window,
        options->method == VISUM_CORNERS_HARRIS,
        (float)options->k,
        (float)options->quality,
        .lists = visum_make_key_lists(
            call, visum_div_up(shape.width, 2) * visum_div_up(shape.height, 2), count, 1),
        .points = view_of_some(&call->out[0], first, count),
        .count = view_of_some(&call->out[1], first, count),
        .scores = view_of_some(&call->out[2], first, count)};
    visum_import_frame(call, args.grid, &src, options->order, nth_plane(0, &shape, CORNER_FRAME));
    visum_run_step(call, STEP_sobel, &args.grid, 1);
    visum_run_step(call, STEP_moments, &args.grid, args.block / 2);
    visum_run_step(call, STEP_score, &args.grid, 0);
    args.best = visum_find_peaks(call, args.grid, nth_plane(0, &shape, CORNER_ALLOWED));
    visum_run_step(call, STEP_enlist, &args.grid, 1);
    choose_corners(call, &args, options->min_distance);
}

static void good_features(visum_call *call)
{
    const plane_shape shape = visum_plane_shape(call->in->width, call->in->height);
    const int64_t batch = call->in->batch, floats = (CORNER_PLANES + 3) * (int64_t)shape.area,
                  at_once = visum_images_at_once(call, floats * (int64_t)sizeof(float), batch);
    const size_t mark = visum_scratch_mark(call);
    for (int64_t first = 0; first < batch; first = visum_next_part(call, first, at_once, batch)) {
        find_in_images(call, shape, first, visum_min(at_once, batch - first));
        visum_scratch_rewind(call, mark);
    }
}

static visum_status check_features(const visum_image *const *inputs, const void *options)
{
    (void)options;
    return visum_check_frame(inputs[0], "src");
}

static void feature_shapes(const visum_image *const *inputs, const void *options,
                           visum_image *outputs)
{
    const int64_t most = ((const visum_good_features_options *)options)->max_corners,
                  batch = inputs[0]->batch;
    outputs[0] = visum_dense_image(VISUM_F32, 2, most, 1, batch);
    outputs[1] = visum_dense_image(VISUM_S64, 1, 1, 1, batch);
    outputs[2] = visum_dense_image(VISUM_F32, most, 1, 1, batch);
}

static const visum_option good_features_options[] = {
    {"method", "how a corner is scored", VISUM_OPTION_CHOICE,
     offsetof(visum_good_features_options, method),
     .choices = (const char *const[]){"shi_tomasi", "harris", NULL}},
    ORDER_OPTION(visum_good_features_options),
    {"window", "the side of the square that gradients are summed in", VISUM_OPTION_INT,
     offsetof(visum_good_features_options, window), 3, 2, 63},
    {"quality", "a corner scores above this share of the best", VISUM_OPTION_REAL,
     offsetof(visum_good_features_options, quality), 0.01, 0, 1},
    {"min_distance", "between two corners", VISUM_OPTION_REAL,
     offsetof(visum_good_features_options, min_distance), 10, 0, 1e6},
    {"k", "Harris's", VISUM_OPTION_REAL, offsetof(visum_good_features_options, k), 0.04, 0, 0.25},
    {"max_corners", "how many to find, at most", VISUM_OPTION_INT,
     offsetof(visum_good_features_options, max_corners), 1000, 1, VISUM_MAX_POINTS},
};

static const visum_bench_case good_features_bench[] = {
    {"1,000 corners", VISUM_U8, 1920, 1080, 1, 1, .cpu_target = 1, .moves = true},
    {0},
};

const visum_op_def visum_op_def_good_features = {
    .info = {VISUM_OP_INFO(good_features, 2, 3),
             .summary = "Finds the corners that are best to track",
             .details = "They come from the best down."},
    .inputs = {FRAME_INPUT("src", "the image"),
               {"mask", "where corners may lie: where it is not 0", VISUM_OPERAND_MASK,
                .optional = 1, .types = 1 << VISUM_U8, .max_channels = 1}},
    .outputs = {{"points", "x and y of each corner", VISUM_OPERAND_POINTS},
                COUNT_OUTPUT,
                {"scores", "one for each", VISUM_OPERAND_VECTOR, .optional = 1}},
    .options = good_features_options,
    .check = check_features,
    .shapes = feature_shapes,
    .reference = good_features,
    .cpu = good_features,
    .gpu = good_features,
    .trials = (const char *const[]){"window=2..7 min_distance=0..12 max_corners=1..300",
                                    "quality=0 min_distance=2..5 max_corners=3000", NULL},
    .bench = good_features_bench,
};

VISUM_DEFINE_INIT(good_features)

visum_status visum_good_features(visum_stream *stream, const visum_image *src,
                                 const visum_image *mask, const visum_image *points,
                                 const visum_image *count, const visum_image *scores,
                                 const visum_good_features_options *options)
{
    return visum_run_for_list(&visum_op_def_good_features, stream,
                              (const visum_image *[]){src, mask},
                              (const visum_image *[]){points, count, scores}, options);
}
