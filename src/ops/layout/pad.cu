/* Padding. A warp takes either aligned chunks from the inside of a row, or bytes from its ends. */
#include "core/move_device.h"
#include "ops/layout/pad.h"

typedef struct padded_row {
    const uint8_t *src;
    uint8_t *dst;
    int64_t begin, end; /* of the chunks, which lie far enough inside to be read by whole words */
} padded_row;

VISUM_INLINE padded_row find_row(const pad_frame *frame, int64_t index)
{
    const int64_t image = frame->dst.batch == 1 ? 0 : index / frame->dst.height;
    const int64_t y = index - image * frame->dst.height, left = frame->left * frame->pixel_bytes;
    padded_row row;
    row.src = pad_source_row(frame, image, y);
    row.dst = visum_row(&frame->dst, image, y);
    const int64_t skew = (int64_t)((uintptr_t)row.dst & 15);
    row.begin = ((skew + left + PAD_MARGIN + 15) & ~15) - skew;
    row.end = ((skew + left + frame->src.width * frame->pixel_bytes - PAD_MARGIN) & ~15) - skew;
    row.end = visum_max(row.end, row.begin);
    return row;
}

VISUM_INLINE void copy_chunks(const pad_frame *frame, const padded_row *row, int64_t first)
{
    const uint8_t *from = row->src + (first - frame->left * frame->pixel_bytes);
    const uint32_t skew = (uint32_t)((uintptr_t)from & 3);
    const int32_t size = (int32_t)visum_min(row->end - first, PAD_INNER_BYTES);
    uint32_t words[PAD_ITEMS][5];
    VISUM_UNROLL
    for (int i = 0; i < 5 * PAD_ITEMS; i++)
        if (i / 5 * 512 < size)
            words[i / 5][i % 5] = ((const uint32_t *)(from - skew))[i / 5 * 128 + i % 5];
    VISUM_UNROLL
    for (int i = 0; i < PAD_ITEMS; i++)
        if (i * 512 < size)
            visum_store16(row->dst + first + (int64_t)i * 512, shift_words(words[i], skew));
}

VISUM_INLINE void fill_chunks(const pad_args *args, const padded_row *row, int64_t first)
{
    const int64_t end = visum_min(row->end, first + PAD_INNER_BYTES);
    VISUM_NO_UNROLL
    for (int64_t at = first; at < end; at += 512) {
        const uint32_t phase = (uint32_t)((uint64_t)at % (uint64_t)args->frame.pixel_bytes);
        uint32_t words[5];
        VISUM_UNROLL
        for (int i = 0; i < 5; i++)
            words[i] = args->pattern[phase / 4 + i];
        visum_store16(row->dst + at, shift_words(words, phase % 4));
    }
}

VISUM_INLINE uint8_t padded_byte(const pad_args *args, const padded_row *row, int64_t at)
{
    const pad_frame *frame = &args->frame;
    const int64_t x = at / frame->pixel_bytes, byte = at - x * frame->pixel_bytes;
    const int64_t from = visum_border_index(x - frame->left, frame->src.width, frame->border);
    if (row->src && from >= 0)
        return row->src[from * frame->pixel_bytes + byte];
    return (uint8_t)(args->pattern[(uint32_t)byte / 4] >> ((uint32_t)byte % 4 * 8));
}

/* The bytes outside the chunks are counted as one run. */
VISUM_INLINE void pad_ends(const pad_args *args, const padded_row *row, int64_t first)
{
    VISUM_NO_UNROLL
    for (int64_t index = first; index < first + PAD_OUTER_BYTES; index += 32) {
        const int64_t at = index < row->begin ? index : index + row->end - row->begin;
        if (at >= args->frame.dst.width * args->frame.pixel_bytes)
            return;
        row->dst[at] = padded_byte(args, row, at);
    }
}

VISUM_KERNEL(pad, pad_args, PAD_THREADS, 8)
{
    const int64_t warp = visum_global_thread() >> 5, index = warp / args.row_warps;
    if (index >= args.frame.dst.height * args.frame.dst.batch)
        return;
    const padded_row row = find_row(&args.frame, index);
    const int64_t part = warp - index * args.row_warps, lane = visum_lane();
    const int64_t first = row.begin + (part - args.outer_warps) * PAD_INNER_BYTES + lane * 16;
    if (part < args.outer_warps)
        pad_ends(&args, &row, part * PAD_OUTER_BYTES + lane);
    else if (first < row.end && row.src)
        copy_chunks(&args.frame, &row, first);
    else
        fill_chunks(&args, &row, first);
}
