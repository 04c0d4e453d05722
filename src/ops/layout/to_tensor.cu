/* Repacking into planes, with each element normalised to a float of RESULT_BITS on the way. */
#include "core/repack_device.h"
#include "ops/layout/to_tensor.h"

enum { RESULT_BYTES = RESULT_BITS / 8, IN_WORD = 4 / RESULT_BYTES };

/* A word of results, from the element at `place`, and for f16 the one `step` bytes after it. */
VISUM_INLINE uint32_t convert(int32_t place, int32_t step, visum_type type, channel_map map)
{
    const float value = normalise(visum_shared() + place, type, map);
    if (RESULT_BITS == 32)
        return visum_float_bits(value);
    return visum_pack_f16(value, normalise(visum_shared() + (place + step), type, map));
}

VISUM_INLINE void store_words(const repack_args *args, const repack_share *share, visum_type type,
                              channel_map map)
{
    uint32_t *words = (uint32_t *)(share->data + (int64_t)share->head * RESULT_BYTES);
    int32_t place = locate_piece(args, share->plane, share->head + share->rank * IN_WORD);
    for (int32_t word = share->rank; word < share->words;
         word += args->word_storers, place += args->advance)
        words[word] = convert(place, args->plan.step, type, map);
}

VISUM_KERNEL(KERNEL, to_tensor_args, REPACK_MAX_THREADS, 6)
{
    const repack_segment segment = find_segment(&args.repack);
    stage_segment(&args.repack, &segment);
    const repack_share share = find_share(&args.repack, &segment, RESULT_BYTES);
    const visum_type type = args.conversion.src_type;
    const channel_map map = {args.conversion.maps[share.plane].gain,
                             args.conversion.maps[share.plane].offset};
    if (type == VISUM_U8)
        store_words(&args.repack, &share, VISUM_U8, map);
    else
        store_words(&args.repack, &share, type, map);
    VISUM_NO_UNROLL
    for (int i = 0; i < 2; i++) {
        const int32_t piece = i ? share.last_single : share.single;
        if (piece >= 0)
            visum_store_bits(share.data + (int64_t)piece * RESULT_BYTES, RESULT_BYTES,
                             convert(locate_piece(&args.repack, share.plane, piece), 0, type, map));
    }
}
