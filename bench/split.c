/* split and merge take lists, so the table lacks them. These stand for them, with three planes. */
#include "bench.h"
#include "ops/layout/layout.h"

enum { PLANES = 3 };

/* Element by element, between the whole image and its planes. */
static void deal_elements(const visum_image *whole, const visum_image *planes, bool to_planes)
{
    for (int64_t row = 0; row < whole->batch * whole->height; row++) {
        const int64_t n = row / whole->height, y = row % whole->height;
        for (int64_t x = 0; x < whole->width; x++) {
            for (int64_t c = 0; c < whole->channels; c++) {
                uint8_t *in_whole = visum_element_at(whole, n, y, x, c);
                uint8_t *in_plane =
                    visum_element_at(&planes[c / planes->channels], n, y, x, c % planes->channels);
                memcpy(to_planes ? in_plane : in_whole, to_planes ? in_whole : in_plane,
                       visum_type_size(whole->type));
            }
        }
    }
}

static void split_reference(visum_call *call)
{
    deal_elements(call->in, call->out, true);
}

static void merge_reference(visum_call *call)
{
    deal_elements(call->out, call->in, false);
}

static void split(visum_call *call)
{
    visum_move_channels(call, call->in, 1, call->out, PLANES);
}

static void merge(visum_call *call)
{
    visum_move_channels(call, call->in, PLANES, call->out, 1);
}

static void split_shapes(const visum_image *const *inputs, const void *options,
                         visum_image *outputs)
{
    (void)options;
    for (int i = 0; i < PLANES; i++)
        resize_shape(&outputs[i], inputs[0]->width, inputs[0]->height, 1);
}

static void merge_shapes(const visum_image *const *inputs, const void *options,
                         visum_image *outputs)
{
    (void)options;
    resize_shape(outputs, inputs[0]->width, inputs[0]->height, PLANES * inputs[0]->channels);
}

static const visum_bench_case split_bench[] = {
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .gpu_target = 15.5, .cpu_target = 1},
    {"3 channels, odd and unaligned", VISUM_U8, 3839, 2159, 3, 1, .gpu_target = 23.2,
     .cpu_target = 1, .offset = 1},
    {0},
};

static const visum_bench_case merge_bench[] = {
    {"3 channels", VISUM_U8, 3840, 2160, 1, 1, .gpu_target = 15.5, .cpu_target = 1},
    {"3 channels, odd and unaligned", VISUM_U8, 3839, 2159, 1, 1, .gpu_target = 23.2,
     .cpu_target = 1, .offset = 1},
    {0},
};

static const visum_op_def list_operations[] = {
    {.info = {.name = "split", .input_count = 1, .output_count = PLANES},
     .inputs = {{.name = "src",
                 .types = VISUM_TYPES_ALL,
                 .min_channels = PLANES,
                 .max_channels = PLANES}},
     .outputs = {{.name = "red"}, {.name = "green"}, {.name = "blue"}},
     .shapes = split_shapes,
     .reference = split_reference,
     .cpu = split,
     .gpu = split,
     .bench = split_bench},
    {.info = {.name = "merge", .input_count = PLANES, .output_count = 1},
     .inputs = {{.name = "red", .types = VISUM_TYPES_ALL},
                {.name = "green", .types = VISUM_TYPES_ALL},
                {.name = "blue", .types = VISUM_TYPES_ALL}},
     .outputs = {{.name = "dst"}},
     .shapes = merge_shapes,
     .reference = merge_reference,
     .cpu = merge,
     .gpu = merge,
     .bench = merge_bench},
};

const visum_op_def *benchmarked_operation(int32_t index)
{
    static const visum_op_def *const unlisted[] = {&list_operations[0],
                                                   &list_operations[1],
                                                   &visum_op_def_detect,
                                                   &visum_op_def_group_rectangles,
                                                   &visum_op_def_non_max_suppression,
                                                   &visum_op_def_draw_rectangles,
                                                   &visum_op_def_good_features,
                                                   &visum_op_def_track_points};
    int32_t described = 0;
    while (visum_op_at(described))
        described++;
    if (index < described)
        return visum_op_def_of(visum_op_at(index));
    return index - described < VISUM_COUNT(unlisted) ? unlisted[index - described] : NULL;
}
