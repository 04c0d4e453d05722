/* Repacking by pieces of PIECE_BYTES. */
#include "core/repack_device.h"

enum { IN_WORD = 4 / PIECE_BYTES };

VISUM_INLINE void store_single(const repack_args *args, const repack_share *share, int32_t piece)
{
    if (piece >= 0)
        visum_store_bits(share->data + (int64_t)piece * PIECE_BYTES, PIECE_BYTES,
                         load_staged(locate_piece(args, share->plane, piece), PIECE_BYTES));
}

VISUM_KERNEL(KERNEL, repack_args, REPACK_MAX_THREADS, 6)
{
    const repack_segment segment = find_segment(&args);
    stage_segment(&args, &segment);
    const repack_share share = find_share(&args, &segment, PIECE_BYTES);
    int32_t places[IN_WORD];
    VISUM_UNROLL
    for (int i = 0; i < IN_WORD; i++)
        places[i] = locate_piece(&args, share.plane, share.head + share.rank * IN_WORD + i);

    uint32_t *words = (uint32_t *)(share.data + (int64_t)share.head * PIECE_BYTES);
    for (int32_t word = share.rank, moved = 0; word < share.words;
         word += args.word_storers, moved += args.advance)
        words[word] = gather_word(places, moved, PIECE_BYTES);
    store_single(&args, &share, share.single);
    store_single(&args, &share, share.last_single);
}
