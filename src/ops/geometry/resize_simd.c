#include "ops/geometry/resize_cpu.h"
#include "simd/samples.h"

enum { ROW_VECTORS = 4 }; /* of floats, that are summed down the rows at once */

static int64_t count_pairs(const resize_axis *axis)
{
    return (axis->taps + 1) / 2;
}

/* Where an element's first tap lies in the source's row. The last stands for those past the end. */
static int64_t first_element(const resize_work *work, int64_t element)
{
    element = visum_min(element, work->dst.width * work->channels - 1);
    return work->task.x.firsts[element / work->channels] * work->channels +
           element % work->channels;
}

static int64_t group_start(const resize_work *work, int64_t group, int64_t size)
{
    int64_t start = INT64_MAX;
    for (int64_t i = group * size; i < (group + 1) * size; i++)
        start = visum_min(start, first_element(work, i));
    return start;
}

static bool groups_fit(const resize_work *work, int64_t size)
{
    for (int64_t i = 0, start = 0; i < work->dst.width * work->channels; i++) {
        start = i % size ? start : group_start(work, i / size, size);
        if (first_element(work, i) + work->channels - start >= BLOCK_BYTES)
            return false;
    }
    return true;
}

/* Packing joins the blocks of two vectors, and then of two of those, so groups are dealt out for
 * that to leave them in order. */
static void fill_group(const resize_work *work, int64_t group)
{
    const group_tables *groups = &work->groups;
    const axis_table *x = &work->task.x;
    const int64_t vector = group / BLOCKS / 2 * 2 + group % 2, block = group / 2 % BLOCKS;
    const int64_t start = group_start(work, group, groups->size), pairs = count_pairs(&x->axis);
    uint32_t *lanes = (uint32_t *)groups->data + vector * (pairs + 1) * LANES32 + 4 * block;
    groups->offsets[vector * BLOCKS + block] = (int32_t)start;
    for (int64_t i = 0; i < 4; i++) {
        const int64_t element = group * groups->size + visum_min(i, groups->size - 1);
        const uint32_t index = (uint32_t)(first_element(work, element) - start);
        lanes[i] = 0x80008000 | index | (index + (uint32_t)work->channels) << 16;
        for (int64_t k = 0; k < pairs; k++)
            memcpy(&lanes[(k + 1) * LANES32 + i],
                   x->weights + k * x->count + visum_min(element / work->channels, x->count - 1),
                   4);
    }
}

static int64_t count_vectors(const resize_work *work, int64_t size)
{
    return visum_round_up(visum_div_up(work->dst.width * work->channels, size * BLOCKS), 4);
}

/* The size of a group depends on the tables, which a dry run lacks, so scratch is for a size that
 * is sure to fit. */
static void plan_groups(visum_call *call, resize_work *work)
{
    group_tables *groups = &work->groups;
    const int64_t pairs = count_pairs(&work->task.x.axis),
                  src_bytes = work->src.width * work->channels;
    const int64_t reach = 2 * work->channels * (pairs - 1) + BLOCK_BYTES,
                  most = count_vectors(work, work->channels);
    groups->offsets = visum_scratch(call, 4 * most * BLOCKS);
    groups->data = visum_scratch(call, most * (pairs + 1) * VECTOR_BYTES);
    work->row_bytes = most * VECTOR_BYTES / 2;
    work->spare_bytes = visum_round_up(2 * (src_bytes + reach) + 12 * ring_rows(work), 64);
    if (!visum_call_live(call))
        return;
    for (groups->size = 4; !groups_fit(work, groups->size);)
        groups->size--;
    groups->vectors = count_vectors(work, groups->size);
    for (int64_t group = 0; group < groups->vectors * BLOCKS; group++)
        fill_group(work, group);
    int64_t unsafe = 0;
    while (unsafe < groups->vectors * BLOCKS && groups->offsets[unsafe] + reach <= src_bytes)
        unsafe++;
    groups->safe = unsafe / BLOCKS / 2 * 2;
    groups->tail = src_bytes;
    for (int64_t i = groups->safe * BLOCKS; i < groups->vectors * BLOCKS; i++)
        groups->tail = visum_min(groups->tail, groups->offsets[i]);
}

static void plan_elements(visum_call *call, resize_work *work)
{
    const axis_table *x = &work->task.x;
    /* Up to that scale, two vectors of the source hold a tap of every lane. */
    const int64_t lanes = work->pixel_lanes =
        work->channels == 3 && x->axis.scale > 1.7 ? 4 : work->channels;
    work->elements = visum_round_up(work->dst.width * lanes, LANES32);
    work->element_firsts = visum_scratch(call, 4 * work->elements);
    work->element_weights = visum_scratch(call, 4 * work->elements * x->axis.taps);
    work->row_bytes = 4 * visum_round_up(work->elements, (int64_t)ROW_VECTORS * LANES32);
    work->spare_bytes =
        visum_round_up(4 * work->src.width * work->channels + 12 * ring_rows(work), 64);
    for (int64_t i = 0; i < work->elements && visum_call_live(call); i++) {
        const int64_t pixel = visum_min(i / lanes, x->count - 1);
        work->element_firsts[i] =
            (int32_t)(x->firsts[pixel] * work->channels + visum_min(i % lanes, work->channels - 1));
        for (int64_t k = 0; k < x->axis.taps; k++)
            work->element_weights[(i / LANES32 * x->axis.taps + k) * LANES32 + i % LANES32] =
                x->weights[k * x->count + pixel];
    }
}

void VISUM_SIMD(visum_plan_resize_rows)(visum_call *call, resize_work *work)
{
    (work->task.in_integers ? plan_groups : plan_elements)(call, work);
}

/* Vectors `first` to `end` - 1 of two rows. `ahead` leads to rows that will be needed next. */
VISUM_INLINE void resample_groups(const resize_work *work, const uint8_t *const from[2],
                                  uint8_t *const to[2], int64_t ahead, int64_t first, int64_t end,
                                  int64_t pairs, bool clips)
{
    const byte_rounding rounding = rounding_for(work->task.x.axis.filter);
    const int64_t step = 2 * work->channels;
    const uint8_t *data = work->groups.data + first * (pairs + 1) * VECTOR_BYTES, *const rows[] = {
                                                                                      from[0],
                                                                                      from[1]};
    uint8_t *const results[] = {to[0], to[1]};
    const int32_t *offsets = work->groups.offsets + first * BLOCKS;
    for (int64_t vector = first; vector < end; vector += 2) {
        vs32 sums[2][2];
        prefetch((uintptr_t)rows[0], ahead + offsets[0]);
        prefetch((uintptr_t)rows[1], ahead + offsets[0]);
        VISUM_UNROLL
        for (int v = 0; v < 2; v++, offsets += BLOCKS, data += (pairs + 1) * VECTOR_BYTES) {
            const vu8 index = vu8_load(data);
            sums[0][v] = sums[1][v] = vs32_splat(rounding.row_start);
            for (int64_t k = 0; k < pairs; k++) {
                const vs16 weights = (vs16)vu8_load(data + (k + 1) * VECTOR_BYTES);
                VISUM_UNROLL
                for (int r = 0; r < 2; r++)
                    sums[r][v] += vs32_dot2(
                        (vs16)vu8_lookup(vu8_gather_blocks(rows[r] + k * step, offsets), index),
                        weights);
            }
        }
        VISUM_UNROLL
        for (int r = 0; r < 2; r++) {
            const vs16 packed = vs16_pack_blocks(sums[r][0] >> rounding.row_shift,
                                                 sums[r][1] >> rounding.row_shift);
            vu8_store(results[r] + vector * VECTOR_BYTES / 2,
                      (vu8)(clips ? vs16_min(vs16_max(packed, vs16_splat((int16_t)rounding.low)),
                                             vs16_splat((int16_t)rounding.high))
                                  : packed));
        }
    }
}

static void resample_any_groups(const resize_work *work, const uint8_t *const from[2],
                                uint8_t *const to[2], int64_t ahead, int64_t first, int64_t end)
{
    const int64_t pairs = count_pairs(&work->task.x.axis);
    if (pairs > 2 || clips_between(work->task.x.axis.filter))
        resample_groups(work, from, to, ahead, first, end, pairs, true);
    else if (pairs == 2)
        resample_groups(work, from, to, ahead, first, end, 2, false);
    else
        resample_groups(work, from, to, ahead, first, end, 1, false);
}

static void resample_bytes(const resize_work *work, const uint8_t *const from[2],
                           uint8_t *const to[2], int64_t ahead, uint8_t *spare)
{
    const group_tables *groups = &work->groups;
    const int64_t src_bytes = work->src.width * work->channels;
    const int64_t reach = 2 * work->channels * (count_pairs(&work->task.x.axis) - 1) + BLOCK_BYTES;
    uint8_t *const copies[] = {spare, spare + src_bytes + reach};
    resample_any_groups(work, from, to, ahead, 0, groups->safe);
    for (int r = 0; r < 2; r++)
        memcpy(copies[r] + groups->tail, from[r] + groups->tail,
               (size_t)(src_bytes - groups->tail));
    resample_any_groups(work, (const uint8_t *const *)copies, to, 0, groups->safe, groups->vectors);
}

/* Closes the gaps in each block. */
static vu8 gap_closer(int32_t size)
{
    vu8 index = {0};
    for (int i = 0; i < VECTOR_BYTES; i++)
        index[i] = (uint8_t)((i % BLOCK_BYTES / size * 4 + i % BLOCK_BYTES % size) % BLOCK_BYTES);
    return index;
}

VISUM_INLINE void sum_byte_rows(const resize_work *work, const uint8_t *const *restrict rows,
                                const int32_t *restrict weights, int64_t pairs,
                                uint8_t *restrict dst, vu8 closer)
{
    const byte_rounding rounding = rounding_for(work->task.x.axis.filter);
    const int64_t bytes = work->dst.width * work->channels,
                  block_bytes = 4 * (int64_t)work->groups.size;
    for (int64_t at = 0, done = 0; done < bytes;
         at += (int64_t)2 * VECTOR_BYTES, done += BLOCKS * block_bytes) {
        vs16 halves[2];
        prefetch((uintptr_t)dst, work->dst.row_stride + done);
        VISUM_UNROLL
        for (int64_t v = 0; v < 2; v++) {
            vs32 low = vs32_splat(rounding.start), high = low;
            for (int64_t k = 0; k < pairs; k++) {
                const vu8 upper = vu8_load(rows[2 * k] + at + v * VECTOR_BYTES),
                          lower = vu8_load(rows[2 * k + 1] + at + v * VECTOR_BYTES);
                low += vs32_dot2((vs16)vu8_zip_blocks(upper, lower, 2, false),
                                 (vs16)vs32_splat(weights[k]));
                high += vs32_dot2((vs16)vu8_zip_blocks(upper, lower, 2, true),
                                  (vs16)vs32_splat(weights[k]));
            }
            halves[v] = vs16_pack_blocks(low >> rounding.shift, high >> rounding.shift);
        }
        const vu8 result = vu8_pack(halves[0], halves[1]);
        if (block_bytes == BLOCK_BYTES) {
            vu8_store_within(dst + done, result, bytes - done);
            continue;
        }
        uint8_t last[VECTOR_BYTES];
        const bool has_room = done + VECTOR_BYTES <= bytes;
        vu8_store_blocks(has_room ? dst + done : last, block_bytes, vu8_lookup(result, closer));
        if (!has_room)
            memcpy(dst + done, last, (size_t)visum_min(bytes - done, BLOCKS * block_bytes));
    }
}

VISUM_INLINE vf32 weigh(vf32 weights, vf32 values)
{
    return (vf32)((vs32)(weights * values) & (weights != 0));
}

/* One vector of a row's results. Tap k of lane i is values[firsts[i] + k * channels]. */
typedef struct float_taps {
    const int32_t *values, *firsts;
    const float *weights;
    int64_t count, channels;
} float_taps;

VISUM_INLINE vf32 weigh_tap(float_taps of, int64_t k, vs32 values)
{
    return weigh(vf32_load(of.weights + k * LANES32), (vf32)values);
}

/* Each tap lies within two vectors, of which the first tap's begin at `start`. */
VISUM_INLINE vf32 sum_near_taps(float_taps of, int32_t start)
{
    const vs32 index = vs32_load(of.firsts) - start;
    vf32 sum = {0};
    for (int64_t k = 0; k < of.count; k++) {
        const int32_t *tap = of.values + start + k * of.channels;
        sum += weigh_tap(of, k, vs32_pick(vs32_load(tap), vs32_load(tap + LANES32), index));
    }
    return sum;
}

/* Each block is a pixel. */
VISUM_INLINE vf32 sum_pixel_taps(float_taps of)
{
    int32_t offsets[BLOCKS];
    VISUM_UNROLL
    for (int64_t b = 0; b < BLOCKS; b++)
        offsets[b] = 4 * of.firsts[4 * b];
    vf32 sum = {0};
    for (int64_t k = 0; k < of.count; k++)
        sum += weigh_tap(
            of, k,
            (vs32)vu8_gather_blocks((const uint8_t *)(of.values + k * of.channels), offsets));
    return sum;
}

/* One channel, so that a block holds four taps of a lane. */
VISUM_INLINE vf32 sum_adjacent_taps(float_taps of)
{
    int32_t offsets[LANES32];
    vs32_store_for_scalars(offsets, 4 * vs32_load(of.firsts));
    vf32 sum = {0};
    for (int64_t k = 0; k < of.count; k += 4) {
        vs32 taps[4];
        vs32_gather_blocks(taps, (const uint8_t *)(of.values + k), offsets);
        VISUM_UNROLL
        for (int64_t i = 0; i < 4; i++)
            if (k + i < of.count)
                sum += weigh_tap(of, k + i, taps[i]);
    }
    return sum;
}

/* All but the last way read more than the taps. Reads for a first tap must stay below `end`. */
VISUM_INLINE vf32 sum_float_taps(float_taps of, int64_t pixel_lanes, int64_t end)
{
    const int32_t start = visum_max32(of.firsts[0] - (int32_t)of.channels + 1, 0);
    const vs32 firsts = vs32_load(of.firsts);
    if (start + 2 * LANES32 <= end && !vs32_signs((vu32)(firsts - start) >= 2 * LANES32))
        return sum_near_taps(of, start);
    const bool has_blocks = of.firsts[LANES32 - 1] + 4 <= visum_min(end, INT32_MAX / 4);
    if (has_blocks && (pixel_lanes == 4 || pixel_lanes == 1))
        return pixel_lanes == 4 ? sum_pixel_taps(of) : sum_adjacent_taps(of);
    vf32 sum = {0};
    for (int64_t k = 0; k < of.count; k++)
        sum += weigh_tap(of, k, vs32_gather(of.values + k * of.channels, firsts));
    return sum;
}

VISUM_INLINE void resample_values(const resize_work *work, uintptr_t next, const int32_t *values,
                                  float *to, int64_t count)
{
    const float_rounding rounding = work->task.rounding;
    const int64_t channels = work->channels, lanes = work->pixel_lanes, elements = work->elements,
                  end = (work->src.width - count + 1) * channels,
                  size = visum_sample_size(work->type),
                  span = (int64_t)(work->task.x.axis.scale * LANES32) * size;
    float_taps taps = {values, work->element_firsts, work->element_weights, count, channels};
    for (int64_t i = 0; i < elements; i += LANES32) {
        prefetch_bytes(next, *taps.firsts * size, visum_min(span, (int64_t)8 * CACHE_LINE));
        vf32 sum = sum_float_taps(taps, lanes, end);
        if (rounding.clips)
            sum = vf32_min(vf32_max(sum, vf32_splat(rounding.low)), vf32_splat(rounding.high));
        if (lanes == channels)
            vf32_store(to + i, sum);
        else
            vu8_store_blocks((uint8_t *)to + 3 * i, 3 * sizeof *to, (vu8)sum);
        taps.firsts += LANES32;
        taps.weights += count * LANES32;
    }
}

/* `ahead` leads to the row that will be needed next. */
static void resample_floats(const resize_work *work, const uint8_t *from, float *to, int64_t ahead,
                            float *spare)
{
    const uintptr_t next = (uintptr_t)from + (uintptr_t)ahead;
    const int32_t *values =
        work->type == VISUM_F32 ? (const int32_t *)from : (const int32_t *)spare;
    if (work->type != VISUM_F32)
        widen_samples(spare, from, work->src.width * work->channels, work->type);
    if (work->task.x.axis.taps == 2)
        resample_values(work, next, values, to, 2);
    else if (work->task.x.axis.taps == 4)
        resample_values(work, next, values, to, 4);
    else
        resample_values(work, next, values, to, work->task.x.axis.taps);
}

VISUM_INLINE void sum_float_rows(const resize_work *work, const uint8_t *const *rows,
                                 const float *weights, uint8_t *dst, visum_type type)
{
    const int64_t count = work->dst.width * work->channels, taps = work->task.y.axis.taps,
                  size = visum_sample_size(type), stride = work->dst.row_stride;
    const float nudge = work->task.rounding.halves_up ? HALF_UP_NUDGE : 0;
    for (int64_t i = 0; i < count; i += (int64_t)ROW_VECTORS * LANES32) {
        vf32 sums[ROW_VECTORS] = {{0}};
        prefetch_bytes((uintptr_t)dst, stride + i * size, size * ROW_VECTORS * LANES32);
        for (int64_t k = 0; k < taps; k++) {
            if (weights[k] == 0)
                continue;
            VISUM_UNROLL
            for (int64_t v = 0; v < ROW_VECTORS; v++)
                sums[v] += weights[k] * vf32_load((const float *)rows[k] + i + v * LANES32);
        }
        VISUM_UNROLL
        for (int64_t v = 0; v < ROW_VECTORS; v++)
            vf32_store_samples(dst + (i + v * LANES32) * size, type, sums[v] + nudge,
                               count - i - v * LANES32);
    }
}

/* A band on its way. Row r of the source is resampled into slot r modulo the ring's size. */
typedef struct band {
    const resize_work *work;
    int64_t image, next; /* the first row that has not been resampled */
    uint8_t *ring, *spare;
} band;

static uint8_t *slot_of(const band *own, int64_t row)
{
    return own->ring + row % ring_rows(own->work) * own->work->row_bytes;
}

static void resample_window(band *own, int64_t first, int64_t next_first)
{
    const resize_work *work = own->work;
    const int64_t end = first + work->task.y.axis.taps;
    for (own->next = visum_max(own->next, first); own->next < end; own->next++) {
        const int64_t row = own->next;
        const bool takes_two = work->task.in_integers &&
                               (row + 1 < end || (next_first <= end && end < work->src.height));
        const int64_t second = takes_two ? ++own->next : row;
        const int64_t ahead =
            (second + 1 < end ? second + 1 : visum_max(next_first, second + 1)) - row;
        if (!work->task.in_integers) {
            resample_floats(work, visum_row(&work->src, own->image, row),
                            (float *)slot_of(own, row), ahead * work->src.row_stride,
                            (float *)own->spare);
            continue;
        }
        resample_bytes(work,
                       (const uint8_t *const[]){visum_row(&work->src, own->image, row),
                                                visum_row(&work->src, own->image, second)},
                       (uint8_t *const[]){slot_of(own, row), slot_of(own, second)},
                       ahead * work->src.row_stride, own->spare);
    }
}

void VISUM_SIMD(visum_resize_band)(const void *context, int64_t index, int worker)
{
    const resize_work *work = context;
    const axis_table *table = &work->task.y;
    const int64_t first = index % work->bands * work->band_rows,
                  end = visum_min(first + work->band_rows, work->dst.height);
    const int64_t taps = table->axis.taps, pairs = count_pairs(&table->axis),
                  ring_bytes = ring_rows(work) * work->row_bytes;
    uint8_t *memory = work->memory + worker * (ring_bytes + work->spare_bytes);
    const uint8_t **rows = (const uint8_t **)(memory + ring_bytes);
    float *weights = (float *)(rows + ring_rows(work));
    band own = {work, index / work->bands, 0, memory, (uint8_t *)(weights + ring_rows(work))};
    const vu8 closer = gap_closer(visum_max32(work->groups.size, 1));
    for (int64_t y = first; y < end; y++) {
        uint8_t *dst = visum_row(&work->dst, own.image, y);
        resample_window(&own, table->firsts[y], table->firsts[visum_min(y + 1, end - 1)]);
        for (int64_t k = 0; k <= taps; k++)
            rows[k] = slot_of(&own, table->firsts[y] + visum_min(k, taps - 1));
        for (int64_t k = 0; k < (work->task.in_integers ? pairs : taps); k++)
            memcpy(&weights[k], &table->weights[k * table->count + y], sizeof *weights);
        if (!work->task.in_integers)
            VISUM_WITH_SAMPLE_TYPE(work->type, sum_float_rows, work, rows, weights, dst);
        else if (pairs == 1)
            sum_byte_rows(work, rows, (const int32_t *)weights, 1, dst, closer);
        else if (pairs == 2)
            sum_byte_rows(work, rows, (const int32_t *)weights, 2, dst, closer);
        else
            sum_byte_rows(work, rows, (const int32_t *)weights, pairs, dst, closer);
    }
}
