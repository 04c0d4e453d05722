/* The definition of the noise estimate. */
#include "ops/denoise/estimate_noise.h"

static int64_t count_up_to(const noise_block *blocks, int64_t count, noise_query query,
                           uint32_t key)
{
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        found += blocks[i].keys[KEY_LOW] <= query.limit && blocks[i].keys[query.key] <= key;
    return found;
}

/* By bisection: the least key that more blocks reach than the wanted rank. */
static uint32_t select_key(const noise_block *blocks, int64_t count, noise_query query)
{
    const int64_t rank = wanted_rank(query, count_up_to(blocks, count, query, UINT16_MAX));
    uint32_t key = 0;
    for (uint32_t bit = 0x8000; bit; bit /= 2)
        if (count_up_to(blocks, count, query, key + bit - 1) <= rank)
            key += bit;
    return key;
}

static void measure_photo(const noise_args *args, int64_t image)
{
    noise_block *blocks = args->blocks + image * args->count;
    noise_totals totals = {0};
    for (int64_t i = 0; i < args->count; i++) {
        float samples[3 * 64] = {0};
        load_block(args, image * args->count + i, samples, 1);
        const block_survey survey = survey_block(samples, args->src.planes);
        blocks[i] = summarise_block(&survey, 0);
        totals = i ? merge_totals(totals, totals_of(&blocks[i])) : totals_of(&blocks[i]);
    }
    uint32_t luma = 0, chroma = 0;
    if (can_estimate(args, totals)) {
        const uint32_t flat =
            select_key(blocks, args->count, (noise_query){KEY_LOW, KEY_BLANK - 1});
        luma = select_key(blocks, args->count, (noise_query){KEY_LUMA, flat});
        chroma = select_key(blocks, args->count, (noise_query){KEY_CHROMA, flat});
    }
    conclude(args, image, totals, luma, chroma);
}

void visum_measure_noise_reference(visum_call *call, const noise_args *args)
{
    for (int64_t image = 0; image < args->src.view.batch && visum_call_live(call); image++)
        measure_photo(args, image);
}
