/* The memory of images. Even from a pool, a block costs a GPU's driver as much time as a kernel
 * does, and a loop asks for the same sizes again and again; so each stream keeps its last few. So
 * does the host, of those so small that aligning them would cost more than filling them. */
#include "module.h"

enum { ALIGNMENT = 256, LARGEST_SPARE = 32 << 20, LARGEST_HOST_SPARE = 4096 };

static const visum_allocator *allocator_of(const stream_object *stream)
{
    return visum_stream_ordered_allocator(stream ? stream->stream : NULL);
}

static spare_list *spares_of(stream_object *stream)
{
    static spare_list on_host;
    return stream ? &stream->spares : &on_host;
}

static void *remove_spare(spare_list *spares, int index)
{
    void *block = spares->at[index].block;
    memmove(spares->at + index, spares->at + index + 1,
            (size_t)(--spares->count - index) * sizeof(spare_block));
    return block;
}

static void release(const stream_object *stream, void *block)
{
    allocator_of(stream)->release(allocator_of(stream), block);
}

void release_spare_blocks(stream_object *stream)
{
    while (stream->spares.count)
        release(stream, remove_spare(&stream->spares, stream->spares.count - 1));
}

void *take_block(stream_object *stream, int64_t size)
{
    spare_list *spares = spares_of(stream);
    for (int i = spares->count - 1; i >= 0; i--)
        if (spares->at[i].size == size)
            return remove_spare(spares, i);
    const visum_allocator *allocator = allocator_of(stream);
    void *block = NULL;
    return succeeded(allocator->allocate(allocator, (size_t)size, ALIGNMENT, &block)) ? block
                                                                                      : NULL;
}

void return_block(stream_object *stream, void *block, int64_t size)
{
    if (size > (stream ? LARGEST_SPARE : LARGEST_HOST_SPARE)) {
        release(stream, block);
        return;
    }
    spare_list *spares = spares_of(stream);
    if (spares->count == SPARE_BLOCKS)
        release(stream, remove_spare(spares, 0));
    spares->at[spares->count++] = (spare_block){block, size};
}
