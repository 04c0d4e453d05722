/* How noise is measured. A survey takes the spectrum of each block of 8x8 pixels. The blocks with
 * the least energy at low frequencies are flat, so their high frequencies hold only noise; and as
 * the two bands of white noise are independent, choosing by one does not bias the other.
 * Shared by C and CUDA. */
#ifndef VISUM_OPS_DENOISE_NOISE_H
#define VISUM_OPS_DENOISE_NOISE_H

#include "core/element.h"
#include "ops/denoise/noise_transform.h"

enum { NOISE_SURVEY_THREADS = 64, NOISE_CONCLUDE_THREADS = 1024, NOISE_DIGITS = 256 };

/* Interleaved photos. */
typedef struct noise_photo {
    visum_view view;
    visum_type type;
    int32_t channels;
    int32_t planes; /* the channels without alpha: 1 or 3 */
} noise_photo;

/* What is known of one photo. */
typedef struct noise_level {
    float sigma;
    float min, max;
    bool max_is_white;
    bool gray_as_rgb; /* its three channels are equal, and so is their noise */
} noise_level;

/* A key is an energy as 8 bits of exponent and 8 of fraction, which two passes of a radix selection
 * resolve. A blank block is constant or mostly clipped, and says nothing of the noise. */
enum { KEY_LOW, KEY_LUMA, KEY_CHROMA, KEY_COUNT, KEY_SHIFT = 15, KEY_BLANK = 0xffff };

typedef struct noise_block {
    uint16_t keys[KEY_COUNT];
    uint16_t has_colour;
    float min, max;
} noise_block;

typedef struct noise_args {
    noise_photo src;
    int64_t columns, count; /* of the blocks of one photo */
    noise_block *blocks;
    noise_level *levels;
    visum_view sigma; /* if it has data, it gets each estimate as a double */
    /* Of the whole, if the photo is a part. */
    bool is_part, is_gray;
    float min, max;
} noise_args;

/* Squares of larger floats could overflow. Like NaN and the infinities, they count as 0. */
#define MEASUREMENT_LIMIT 0x1p48f

VISUM_INLINE bool is_measurement(float sample)
{
    return visum_fabsf(sample) <= MEASUREMENT_LIMIT;
}

VISUM_INLINE float load_measurement(const uint8_t *row, int64_t index, visum_type type)
{
    const float sample = visum_load_sample(row, index, type);
    if (type != VISUM_F32)
        return sample;
    /* The sum turns -0 into 0, so that a minimum does not depend on the order of the search. */
    return is_measurement(sample) ? sample + 0.0f : 0.0f;
}

/* Data could have been clipped at a white value: 1, or one just under a power of two from 256 up,
 * like 255, 4095 and 65520. */
VISUM_INLINE lanes white_or_zero(lanes value)
{
    const int32_t top_of_fraction = 0x7f0000;
    const lane_bits is_just_under = (lanes_to_bits(value) & top_of_fraction) == top_of_fraction;
    return lanes_select((value == 1.0f) | ((value >= 255.0f) & is_just_under), value,
                        lanes_splat(0));
}

/* The survey. */

/* Blocks straddle those of JPEG, within which it may have erased the high frequencies. */
VISUM_INLINE int64_t blocks_along(int64_t size)
{
    return visum_div_up(size + 4, 8);
}

VISUM_INLINE int64_t block_start(int64_t index, int64_t size)
{
    return visum_max(visum_min(8 * index - 4, size - 8), 0);
}

/* `block` counts through the batch. Sample i of channel c goes to samples[(64 * c + i) * step]. */
VISUM_INLINE void load_block_of_type(const noise_args *args, visum_type type, int64_t block,
                                     float *samples, int64_t step)
{
    const visum_view *view = &args->src.view;
    const int64_t image = block / args->count, index = block % args->count;
    const int64_t left = block_start(index % args->columns, view->width);
    const int64_t top = block_start(index / args->columns, view->height);
    const int64_t last = visum_min(view->width - 1, 7);
    for (int64_t c = 0; c < args->src.planes; c++)
        for (int64_t y = 0; y < 8; y++) {
            const uint8_t *row = visum_row(view, image, visum_min(top + y, view->height - 1));
            VISUM_UNROLL
            for (int64_t x = 0; x < 8; x++)
                samples[(64 * c + 8 * y + x) * step] = load_measurement(
                    row, (left + visum_min(x, last)) * args->src.channels + c, type);
        }
}

VISUM_INLINE void load_block(const noise_args *args, int64_t block, float *samples, int64_t step)
{
    if (args->src.type == VISUM_U8)
        load_block_of_type(args, VISUM_U8, block, samples, step);
    else if (args->src.type == VISUM_U16)
        load_block_of_type(args, VISUM_U16, block, samples, step);
    else
        load_block_of_type(args, VISUM_F32, block, samples, step);
}

typedef struct block_survey {
    lanes min, max;
    lanes clipped;           /* the share of the samples that are 0 or white */
    lanes colour;            /* the energy of the chroma planes' means */
    lanes energy[KEY_COUNT]; /* the sum over the low band, and means over the high band */
} block_survey;

VISUM_INLINE void survey_channel(block_survey *survey, const lanes samples[64], float share)
{
    lanes max = samples[0], clipped = lanes_splat(0);
    for (int i = 0; i < 64; i++) {
        max = lanes_max(max, samples[i]);
        survey->min = lanes_min(survey->min, samples[i]);
    }
    const lanes white = white_or_zero(max);
    for (int i = 0; i < 64; i++)
        clipped += lanes_select((samples[i] == 0.0f) | (samples[i] == white), lanes_splat(1),
                                lanes_splat(0));
    survey->max = lanes_max(survey->max, max);
    survey->clipped += clipped * share;
}

VISUM_INLINE void survey_plane(block_survey *survey, const lanes *samples, int plane, int planes)
{
    enum { HIGH_BAND_START = 7, HIGH_BAND_SIZE = 36 };
    lanes rows[8][8], low = lanes_splat(0), high = lanes_splat(0);
    VISUM_UNROLL
    for (int y = 0; y < 8; y++) {
        VISUM_UNROLL
        for (int x = 0, i = 8 * y; x < 8; x++, i++)
            rows[y][x] = planes == 1
                             ? samples[i]
                             : OPPONENT(plane, samples[i], samples[64 + i], samples[128 + i]) *
                                   opponent_scale[plane];
        dct8(rows[y]);
    }
    VISUM_UNROLL
    for (int u = 0; u < 8; u++) {
        lanes column[8];
        VISUM_UNROLL
        for (int y = 0; y < 8; y++)
            column[y] = rows[y][u];
        dct8(column);
        VISUM_UNROLL
        for (int v = 0; v < 8; v++) {
            const lanes energy = column[v] * column[v] * (dct8_power[u] * dct8_power[v]);
            if (u + v >= HIGH_BAND_START)
                high += energy;
            else if (u + v)
                low += energy;
            else if (plane)
                survey->colour += energy;
        }
    }
    survey->energy[KEY_LOW] += low;
    if (plane)
        survey->energy[KEY_CHROMA] += high * (0.5f / HIGH_BAND_SIZE);
    else
        survey->energy[KEY_LUMA] = high * (1.0f / HIGH_BAND_SIZE);
}

VISUM_INLINE block_survey survey_block(const lanes *samples, int planes)
{
    const lanes zero = lanes_splat(0);
    block_survey survey = {samples[0], samples[0], zero, zero, {zero, zero, zero}};
    VISUM_NO_UNROLL
    for (int64_t c = 0; c < planes; c++) {
        survey_channel(&survey, samples + 64 * c, 1.0f / (float)(64 * planes));
        survey_plane(&survey, samples, (int)c, planes);
    }
    return survey;
}

VISUM_INLINE uint16_t key_of(float energy)
{
    return (uint16_t)(visum_float_bits(energy) >> KEY_SHIFT);
}

VISUM_INLINE noise_block summarise_block(const block_survey *survey, int lane)
{
    const float clipped = lane_of(&survey->clipped, lane);
    const float low = lane_of(&survey->energy[KEY_LOW], lane);
    const bool is_blank = clipped > 0.75f || low == 0;
    /* Clipping takes about this much from the variance of the blocks that are then chosen. */
    const float restore = is_blank ? 1 : 1 / ((1 - clipped) * (1 - clipped));
    /* JPEG hides most of a block's clipping, so any with more than a trace are a last resort. */
    const float penalty = clipped > 0.03f ? 1 + 60 * (clipped - 0.03f) : 1;
    noise_block block;
    block.keys[KEY_LOW] = is_blank ? (uint16_t)KEY_BLANK : key_of(low * restore * penalty);
    block.keys[KEY_LUMA] = key_of(lane_of(&survey->energy[KEY_LUMA], lane) * restore);
    block.keys[KEY_CHROMA] = key_of(lane_of(&survey->energy[KEY_CHROMA], lane) * restore);
    block.has_colour = lane_of(&survey->colour, lane) > 0 || block.keys[KEY_CHROMA];
    block.min = lane_of(&survey->min, lane);
    block.max = lane_of(&survey->max, lane);
    return block;
}

/* The conclusion. */

/* Of the blocks whose KEY_LOW is at most `limit`, the one whose `key` has rank wanted_rank(). */
typedef struct noise_query {
    int32_t key;
    uint32_t limit;
} noise_query;

/* The flattest are one in 20, and 8 at least; of their other keys we want the median. */
VISUM_INLINE int64_t wanted_rank(noise_query query, int64_t count)
{
    return query.key == KEY_LOW ? visum_min(visum_max(count / 20, 7), count - 1) : count / 2;
}

/* Totals over blocks, which may be merged in any order. */
typedef struct noise_totals {
    float min, max;
    uint32_t has_colour;
    int64_t blanks;
} noise_totals;

typedef struct noise_conclude_shared {
    noise_totals totals[NOISE_CONCLUDE_THREADS];
    uint32_t counts[NOISE_DIGITS];
    uint32_t digit, rank;
} noise_conclude_shared;

VISUM_INLINE noise_totals totals_of(const noise_block *block)
{
    const noise_totals totals = {block->min, block->max, block->has_colour,
                                 block->keys[KEY_LOW] == KEY_BLANK};
    return totals;
}

VISUM_INLINE noise_totals merge_totals(noise_totals a, noise_totals b)
{
    const noise_totals totals = {a.min < b.min ? a.min : b.min, a.max > b.max ? a.max : b.max,
                                 a.has_colour | b.has_colour, a.blanks + b.blanks};
    return totals;
}

/* Bars or a burnt-out sky may surround noise, but what is mostly blank is a drawing or a page. */
VISUM_INLINE bool can_estimate(const noise_args *args, noise_totals totals)
{
    return args->src.view.width >= 8 && args->src.view.height >= 8 &&
           2 * totals.blanks <= args->count;
}

/* Fine texture looks like noise in luma but has little chroma, so chroma is the better witness.
 * JPEG and demosaicing erase its high frequencies, though, so luma counts too where it is more than
 * texture explains: in part from 4/255 of the range, and in full from about 7/255. */
VISUM_INLINE float sigma_of_colour(float luma, float chroma, float range)
{
    const float beyond_texture = 2.5f * (luma - range * (4.0f / 255));
    const float trusted = beyond_texture < luma ? beyond_texture : luma;
    return trusted > chroma ? trusted : chroma;
}

VISUM_INLINE void conclude(const noise_args *args, int64_t image, noise_totals totals,
                           uint32_t luma_key, uint32_t chroma_key)
{
    const float luma = visum_sqrtf(visum_float_from_bits(luma_key << KEY_SHIFT));
    const float chroma = visum_sqrtf(visum_float_from_bits(chroma_key << KEY_SHIFT));
    if (args->is_part) {
        totals.min = args->min;
        totals.max = args->max;
        totals.has_colour = !args->is_gray;
    }
    const lanes white = white_or_zero(lanes_splat(totals.max));
    noise_level level = {luma, totals.min, totals.max, lane_of(&white, 0) != 0,
                         args->src.planes == 3 && !totals.has_colour};
    if (level.gray_as_rgb)
        level.sigma = luma * opponent_scale[0];
    else if (args->src.planes == 3)
        level.sigma = sigma_of_colour(luma, chroma, totals.max - totals.min);
    args->levels[image] = level;
    if (args->sigma.data)
        *(double *)visum_row(&args->sigma, image, 0) = level.sigma;
}

#endif
