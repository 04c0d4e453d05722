/* The memory of images. Even from a pool, a block costs a GPU's driver as much time as a kernel
 * does, and a loop asks for the same sizes again and again; so each stream keeps its last few. */
#include "module.h"

enum { ALIGNMENT = 256, LARGEST_SPARE = 32 << 20 };

static const visum_allocator *allocator_of(const stream_object *stream)
{
    return visum_stream_ordered_allocator(stream ? stream->stream : NULL);
}

static void *remove_spare(stream_object *stream, int index)
{
    void *block = stream->spares[index].block;
    memmove(stream->spares + index, stream->spares + index + 1,
            (size_t)(--stream->spare_count - index) * sizeof(spare_block));
    return block;
}

static void release(const stream_object *stream, void *block)
{
    allocator_of(stream)->release(allocator_of(stream), block);
}

void release_spare_blocks(stream_object *stream)
{
    while (stream->spare_count)
        release(stream, remove_spare(stream, stream->spare_count - 1));
}

void *take_block(stream_object *stream, int64_t size)
{
    for (int i = stream ? stream->spare_count - 1 : -1; i >= 0; i--)
        if (stream->spares[i].size == size)
            return remove_spare(stream, i);
    const visum_allocator *allocator = allocator_of(stream);
    void *block = NULL;
    return succeeded(allocator->allocate(allocator, (size_t)size, ALIGNMENT, &block)) ? block
                                                                                      : NULL;
}

void return_block(stream_object *stream, void *block, int64_t size)
{
    if (!stream || size > LARGEST_SPARE) {
        release(stream, block);
        return;
    }
    if (stream->spare_count == SPARE_BLOCKS)
        release(stream, remove_spare(stream, 0));
    stream->spares[stream->spare_count++] = (spare_block){block, size};
}
