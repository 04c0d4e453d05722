#include <string.h>

#include <visum/layout.h>

#include "core/move.h"
#include "core/op.h"

static void copy_reference(visum_call *call)
{
    const visum_image *src = &call->in[0], *dst = &call->out[0];
    for (int64_t n = 0; n < src->batch && visum_call_live(call); n++)
        for (int64_t y = 0; y < src->height; y++)
            for (int64_t x = 0; x < src->width; x++)
                for (int64_t c = 0; c < src->channels; c++)
                    memmove(visum_element_at(dst, n, y, x, c), visum_element_at(src, n, y, x, c),
                            visum_type_size(src->type));
}

static void copy_cpu(visum_call *call)
{
    if (!visum_same_view(&call->in[0], &call->out[0]))
        visum_move(call, &call->in[0], &call->out[0]);
}

static void copy_gpu(visum_call *call)
{
    if (!visum_same_view(&call->in[0], &call->out[0]))
        visum_transfer(call, &call->in[0], &call->out[0]);
}

static int64_t copy_reach(const void *options)
{
    (void)options;
    return 0;
}

static const visum_bench_case copy_bench[] = {
    {"3 channels", VISUM_U8, 3840, 2160, 3, 1, .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_copy = {
    .info = {.name = "copy",
             .summary = "Copies an image",
             .details = "The pixels are unchanged. Between files, it converts the format.",
             .input_count = 1,
             .output_count = 1},
    .inputs = {{.name = "src", .help = "the image", .types = VISUM_TYPES_ALL}},
    .outputs = {{.name = "dst", .help = "its copy"}},
    .flags = VISUM_OP_IN_PLACE | VISUM_OP_MOVES,
    .reach = copy_reach,
    .reference = copy_reference,
    .cpu = copy_cpu,
    .gpu = copy_gpu,
    .bench = copy_bench,
};

visum_status visum_copy(visum_stream *stream, const visum_image *src, const visum_image *dst)
{
    return visum_op_run(&visum_op_def_copy.info, stream, &src, &dst, NULL);
}
