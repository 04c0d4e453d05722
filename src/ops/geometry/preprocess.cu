/* preprocess, for u8 of CHANNELS channels, or for NV12. */
#include "ops/geometry/preprocess.h"
#include "ops/geometry/resize_device.h"

VISUM_INLINE void resample_frame(const resize_tile *tile, const preprocess_item *item,
                                 const yuv_decoding *decoding)
{
    const int32_t slots = count_slots(tile), first = tile->x_firsts[tile->column];
    VISUM_NO_UNROLL
    for (int32_t slot = tile->group; slot < slots; slot += tile->groups) {
        const int32_t y = row_of_slot(tile, slot);
        const uint8_t *luma = item->data + (int64_t)y * item->row_stride;
        const uint8_t *chroma =
            item->chroma + (int64_t)((y + item->phase.y) >> 1) * item->chroma_stride;
        uint32_t sums[4] = {row_start(tile), row_start(tile), row_start(tile), 0};
        for (int32_t tap = 0; tap < tile->x.taps; tap++) {
            const uint8_t *pair = chroma + ((first + tap + item->phase.x) & ~1);
            const chroma_terms terms = decode_chroma(decoding, pair[0], pair[1]);
            VISUM_UNROLL
            for (int c = 0; c < 3; c++)
                sums[c] += (uint32_t)(x_weight(tile, tap) *
                                      decode_channel(decoding, luma[first + tap], terms.of[c]));
        }
        keep_sums(tile, slot, sums);
    }
    visum_barrier();
}

VISUM_INLINE void store_pixel(const preprocess_args *args, uint8_t *to, uint32_t pixel)
{
    VISUM_UNROLL
    for (int c = 0; c < 4; c++) {
        const float value = (float)visum_byte(pixel, c) * args->maps[c].gain + args->maps[c].offset;
        if (c < args->channels && args->is_half)
            *(uint16_t *)(to + c * args->channel_stride) = (uint16_t)visum_pack_f16(value, 0);
        else if (c < args->channels)
            *(float *)(to + c * args->channel_stride) = value;
    }
}

VISUM_KERNEL(KERNEL, preprocess_args, RESIZE_THREADS, 4)
{
    const int32_t rows = args.tiling.rows;
    const tile_place place = find_tile(&args.tiling.grid);
    const preprocess_item item = {
        args.items[place.image].data,       args.items[place.image].chroma,
        args.items[place.image].row_stride, args.items[place.image].chroma_stride,
        args.items[place.image].size,       args.items[place.image].resized,
        args.items[place.image].corner,     args.items[place.image].phase};
    const resize_tile tile =
        start_tile(&args.tiling, make_axis(item.size.width, item.resized.width, args.filter),
                   make_axis(item.size.height, item.resized.height, args.filter),
                   (int32_t)place.x - item.corner.x, (int32_t)place.y - item.corner.y);
    if (NV12)
        resample_frame(&tile, &item, &args.decoding);
    else
        resample_rows(&tile, item.data, item.row_stride);
    const int64_t x = place.x + tile.column;
    VISUM_NO_UNROLL
    for (int32_t row = tile.group;
         row < visum_min(rows, args.size.height - place.y) && x < args.size.width;
         row += tile.groups) {
        const bool inside = (uint32_t)(tile.left + tile.column) < (uint32_t)item.resized.width &&
                            (uint32_t)(tile.top + row) < (uint32_t)item.resized.height;
        store_pixel(&args,
                    args.dst + place.image * args.batch_stride + (place.y + row) * args.row_stride +
                        x * args.pixel_stride,
                    inside ? visum_permute(sum_slots(&tile, row), 0, args.order) : args.outside);
    }
}
