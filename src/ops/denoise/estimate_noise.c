#include "ops/denoise/estimate_noise.h"

#include <visum/denoise.h>

#include "core/op.h"

extern const visum_module visum_module_estimate_noise;

/* A radix selection, as on the GPU: the key's high byte, and then its low one. */
static uint32_t select_key(const noise_block *blocks, int64_t count, noise_query query)
{
    uint32_t found = 0;
    int64_t rank = 0;
    for (int shift = 8; shift >= 0; shift -= 8) {
        int64_t counts[NOISE_DIGITS] = {0}, total = 0;
        for (int64_t i = 0; i < count; i++) {
            const uint32_t digits = blocks[i].keys[query.key] >> shift;
            if (blocks[i].keys[KEY_LOW] <= query.limit && digits / NOISE_DIGITS == found) {
                counts[digits % NOISE_DIGITS]++;
                total++;
            }
        }
        if (shift)
            rank = wanted_rank(query, total);
        uint32_t digit = 0;
        while (rank >= counts[digit])
            rank -= counts[digit++];
        found = found * NOISE_DIGITS + digit;
    }
    return found;
}

static void conclude_photo(const void *context, int64_t image, int worker)
{
    (void)worker;
    const noise_args *args = context;
    const noise_block *blocks = args->blocks + image * args->count;
    noise_totals totals = totals_of(blocks);
    for (int64_t i = 1; i < args->count; i++)
        totals = merge_totals(totals, totals_of(&blocks[i]));
    uint32_t luma = 0, chroma = 0;
    if (can_estimate(args, totals)) {
        const uint32_t flat =
            select_key(blocks, args->count, (noise_query){KEY_LOW, KEY_BLANK - 1});
        luma = select_key(blocks, args->count, (noise_query){KEY_LUMA, flat});
        chroma = select_key(blocks, args->count, (noise_query){KEY_CHROMA, flat});
    }
    conclude(args, image, totals, luma, chroma);
}

static void measure_on_cpu(visum_call *call, const noise_args *args)
{
    const int64_t batch = args->src.view.batch;
    visum_parallel(call, visum_div_up(args->count * batch, NOISE_BLOCKS_PER_JOB),
                   visum_noise_survey_for(call), args);
    visum_parallel(call, batch, conclude_photo, args);
}

static void measure_on_gpu(visum_call *call, const noise_args *args)
{
    const int64_t batch = args->src.view.batch;
    const visum_grid survey = {visum_div_up(args->count * batch, NOISE_SURVEY_THREADS),
                               NOISE_SURVEY_THREADS, 0};
    /* No more warps than have work, for batches of small photos. */
    const int threads =
        (int)visum_min(visum_round_up(visum_div_up(args->count, 8), 32), NOISE_CONCLUDE_THREADS);
    visum_launch(call, &visum_module_estimate_noise, "noise_survey", survey, args);
    visum_launch(call, &visum_module_estimate_noise, "noise_conclude",
                 (visum_grid){batch, threads, sizeof(noise_conclude_shared)}, args);
}

noise_args visum_plan_noise(visum_call *call, const visum_image *src)
{
    noise_args args = {.src = noise_photo_of(src), .columns = blocks_along(src->width)};
    args.count = args.columns * blocks_along(src->height);
    args.levels = visum_scratch(call, src->batch * (int64_t)sizeof(noise_level));
    args.blocks = visum_scratch(call, src->batch * args.count * (int64_t)sizeof(noise_block));
    return args;
}

void visum_measure_noise(visum_call *call, const noise_args *args)
{
    if (call->gpu)
        measure_on_gpu(call, args);
    else if (call->stream->device.level == VISUM_CPU_REFERENCE)
        visum_measure_noise_reference(call, args);
    else
        measure_on_cpu(call, args);
}

static void estimate_noise(visum_call *call)
{
    noise_args args = visum_plan_noise(call, call->in);
    args.sigma = visum_view_of(call->out);
    visum_measure_noise(call, &args);
}

static void estimate_noise_shapes(const visum_image *const *inputs, const void *options,
                                  visum_image *outputs)
{
    (void)options;
    outputs[0] = visum_dense_image(VISUM_F64, 1, 1, 1, inputs[0]->batch);
}

static const visum_bench_case estimate_noise_bench[] = {
    {"3 channels", VISUM_U8, 1920, 1080, 3, 1},
    {0},
};

const visum_op_def visum_op_def_estimate_noise = {
    .info = {.name = "estimate_noise",
             .summary = "Estimates the standard deviation of a photo's noise",
             .details = "The result is in the image's own units, and comes from the fine detail of "
                        "the flattest parts. It is 0 for an image that is mostly blank, or under 8 "
                        "pixels wide or high. Alpha is ignored.",
             .input_count = 1,
             .output_count = 1},
    .inputs = {{.name = "src",
                .help = "the photo: gray or RGB, with or without alpha",
                .types = VISUM_TYPES_PHOTO,
                .min_channels = 1,
                .max_channels = 4}},
    .outputs = {{.name = "sigma",
                 .help = "the standard deviation of the noise",
                 .kind = VISUM_OPERAND_SCALAR}},
    .shapes = estimate_noise_shapes,
    .reference = estimate_noise,
    .cpu = estimate_noise,
    .gpu = estimate_noise,
    .bench = estimate_noise_bench,
};

visum_status visum_estimate_noise(visum_stream *stream, const visum_image *src,
                                  const visum_image *sigma)
{
    return visum_op_run(&visum_op_def_estimate_noise.info, stream, &src, &sigma, NULL);
}
