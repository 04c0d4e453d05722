#include "ops/filter/equalize_cpu.h"
#include "simd/samples.h"

/* Neighbours go to different tables, so that equal values do not wait for each other. */
enum { TABLES = 8 };

static void count_bytes(const equalize_args *args, const tile_part *part)
{
    uint32_t tables[TABLES][256 + 16] = {0};
    for (int64_t y = part->first_row; y < part->end_row; y++) {
        const uint8_t *row = visum_row(&args->src, part->image, reflect(y, args->src.height));
        int64_t x = part->x;
        for (; x + TABLES <= part->x + part->inside; x += TABLES) {
            uint64_t bytes;
            memcpy(&bytes, row + x, sizeof bytes);
            prefetch((uintptr_t)(row + x), args->src.row_stride);
            VISUM_UNROLL
            for (int i = 0; i < TABLES; i++)
                tables[i][bytes >> 8 * i & 255]++;
        }
        for (; x < part->x + args->tile_width; x++)
            tables[0][row[reflect(x, args->src.width)]]++;
    }
    uint64_t sums[256] = {0}, *counts = args->counts + part->tile * 256;
    for (int i = 0; i < TABLES; i++)
        for (int value = 0; value < 256; value++)
            sums[value] += tables[i][value];
    /* For a small tile, atomics would take longer than its pixels. */
    if (args->parts == 1)
        memcpy(counts, sums, sizeof sums);
    for (int value = 0; args->parts > 1 && value < 256; value++)
        __atomic_fetch_add(&counts[value], sums[value], __ATOMIC_RELAXED);
}

/* A tile of u16 is one part. */
void VISUM_SIMD(visum_equalize_count)(const void *context, int64_t index, int worker)
{
    const equalize_args *args = context;
    const tile_part part = find_part(args, (uint32_t)index);
    (void)worker;
    if (args->type == VISUM_U8)
        count_bytes(args, &part);
    for (int64_t y = part.first_row; args->type == VISUM_U16 && y < part.end_row; y++) {
        const uint16_t *row =
            (const uint16_t *)visum_row(&args->src, part.image, reflect(y, args->src.height));
        for (int64_t x = part.x; x < part.x + args->tile_width; x++)
            args->counts[part.tile * 65536 + row[reflect(x, args->src.width)]]++;
    }
}

/* For the pair of tiles whose numbers add up to i, which is odd but at the two ends. */
static void pack_tables(uint32_t *restrict packed, const equalize_args *args, const uint8_t *upper,
                        const uint8_t *lower)
{
    for (int64_t i = 0; i < 2 * args->across - 1; i += i && i < 2 * args->across - 3 ? 2 : 1) {
        const int64_t left = i / 2 * 256, right = (i + 1) / 2 * 256;
        for (int value = 0; value < 256; value++)
            packed[i * 256 + value] = upper[left + value] | (uint32_t)upper[right + value] << 8 |
                                      (uint32_t)lower[left + value] << 16 |
                                      (uint32_t)lower[right + value] << 24;
    }
}

VISUM_INLINE void blend_row(const blend_work *work, const uint8_t *upper, const uint8_t *lower,
                            float y_share, const uint8_t *src, uint8_t *dst, visum_type type)
{
    const int64_t width = work->args->src.width, size = visum_sample_size(type);
    for (int64_t x = 0; x < width; x += LANES32) {
        const vu8 last =
            x + LANES32 > width ? vu8_load_part(src + x * size, (width - x) * size) : (vu8){0};
        const vs32 values =
            vs32_load_samples(x + LANES32 > width ? (const uint8_t *)&last : src + x * size, type);
        const vs32 left = vs32_load(work->firsts + x) + values,
                   right = vs32_load(work->seconds + x);
        const vs32 packed =
            type == VISUM_U8 ? vs32_gather((const int32_t *)upper, left + right) : left;
        vf32 entries[4];
        VISUM_UNROLL
        for (int i = 0; i < 4; i++)
            entries[i] = vf32_from_s32(
                type == VISUM_U8 ? packed >> 8 * i & 255
                                 : vs32_gather_bytes(i < 2 ? upper : lower,
                                                     2 * (i % 2 ? right + values : left)) &
                                       0xffff);
        const vf32 share = vf32_load(work->shares + x), rest = 1 - share;
        vf32_store_samples(dst + x * size, type,
                           (entries[0] * rest + entries[1] * share) * (1 - y_share) +
                               (entries[2] * rest + entries[3] * share) * y_share,
                           width - x);
    }
}

void VISUM_SIMD(visum_equalize_blend)(const void *context, int64_t index, int worker)
{
    const blend_work *work = context;
    const equalize_args *args = work->args;
    const int64_t bands = visum_div_up(args->src.height, BLEND_ROWS), image = index / bands,
                  first = index % bands * BLEND_ROWS;
    uint32_t *packed = work->packed + (int64_t)worker * args->across * 512;
    for (int64_t y = first, packed_for = -1; y < visum_min(first + BLEND_ROWS, args->src.height);
         y++) {
        const blend down = find_blend(y, args->per_height, args->down);
        const uint8_t *upper = tables_of_row(args, image, down.first),
                      *lower = tables_of_row(args, image, down.second);
        const uint8_t *src = visum_row(&args->src, image, y);
        if (args->type == VISUM_U16) {
            blend_row(work, upper, lower, down.share, src, visum_row(&args->dst, image, y),
                      VISUM_U16);
            continue;
        }
        if (packed_for != down.first + down.second)
            pack_tables(packed, args, upper, lower);
        packed_for = down.first + down.second;
        blend_row(work, (const uint8_t *)packed, NULL, down.share, src,
                  visum_row(&args->dst, image, y), VISUM_U8);
    }
}
