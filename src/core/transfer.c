/* Copies between kinds of memory. The driver's own copies of pageable memory are several times
 * slower than ours through pinned slots, where our threads fill one while the GPU drains another.
 */
#include "core/move.h"
#include "cuda/memory.h"

enum { SLOT_BYTES = 2 << 20, MAX_PITCH = INT32_MAX };

static const char pageable_copy[] = "a copy to or from pageable memory";

visum_status visum_staging_release(visum_staging *staging)
{
    visum_status status = VISUM_OK;
    for (int i = 0; i < VISUM_STAGING_SLOTS && staging->done[i]; i++) {
        status = visum_first_error(status, VISUM_CU_RELEASE(cuEventSynchronize, staging->done[i]));
        visum_cu.cuEventDestroy(staging->done[i]);
    }
    if (staging->slots)
        status = visum_first_error(status, visum_cuda_release(staging->slots, VISUM_MEMORY_PINNED));
    if (staging->mailbox)
        status =
            visum_first_error(status, visum_cuda_release(staging->mailbox, VISUM_MEMORY_PINNED));
    *staging = (visum_staging){0};
    return status;
}

static visum_status grow_mailbox(visum_staging *staging, size_t size)
{
    void *larger = NULL, *smaller = staging->mailbox;
    size = (size_t)visum_round_up((int64_t)(size + size / 2), 4096);
    VISUM_TRY(visum_cuda_allocate(&larger, VISUM_MEMORY_PINNED, size));
    staging->mailbox = larger;
    staging->mailbox_size = size;
    return smaller ? visum_cuda_release(smaller, VISUM_MEMORY_PINNED) : VISUM_OK;
}

uint8_t *visum_mailbox(visum_call *call, size_t size)
{
    visum_staging *staging = &call->stream->staging;
    if (visum_call_may_wait(call, "a result in pageable memory") && size > staging->mailbox_size)
        visum_note(call, grow_mailbox(staging, size));
    return visum_call_live(call) ? staging->mailbox : NULL;
}

static visum_status prepare_slots(visum_staging *staging)
{
    for (int i = 0; i < VISUM_STAGING_SLOTS; i++)
        if (!staging->done[i])
            VISUM_TRY(VISUM_CU(cuEventCreate, &staging->done[i], VCU_EVENT_DISABLE_TIMING));
    void *slots = staging->slots;
    if (!slots)
        VISUM_TRY(visum_cuda_allocate(&slots, VISUM_MEMORY_PINNED,
                                      (size_t)VISUM_STAGING_SLOTS * SLOT_BYTES));
    staging->slots = slots;
    return VISUM_OK;
}

static bool suits_copy_engine(const visum_image *image)
{
    return visum_is_interleaved(image) &&
           (image->height == 1 ||
            (image->row_stride >= visum_row_bytes(image) && image->row_stride <= MAX_PITCH));
}

static cu_copy_side copy_side(const visum_image *image, int64_t n)
{
    return (cu_copy_side){.memory_type = VCU_MEMORYTYPE_UNIFIED,
                          .pointer = visum_cu_pointer(visum_element_at(image, n, 0, 0, 0)),
                          .pitch = (size_t)image->row_stride};
}

static void copy_by_engine(visum_call *call, const visum_image *src, const visum_image *dst)
{
    visum_image from = *src, to = *dst;
    visum_join_views(&from, &to);
    if (!suits_copy_engine(&from) || !suits_copy_engine(&to)) {
        from = *src;
        to = *dst;
    }
    cu_stream native = call->stream->native;
    for (int64_t n = 0; n < from.batch && visum_call_live(call); n++) {
        const cu_copy_2d copy = {copy_side(&from, n), copy_side(&to, n),
                                 (size_t)visum_row_bytes(&from), (size_t)from.height};
        visum_note(call, from.height == 1 ? VISUM_CU(cuMemcpyAsync, copy.dst.pointer,
                                                     copy.src.pointer, copy.row_bytes, native)
                                          : VISUM_CU(cuMemcpy2DAsync, &copy, native));
    }
}

static bool is_on_host(const visum_image *image)
{
    return image->memory == VISUM_MEMORY_PAGEABLE || image->memory == VISUM_MEMORY_PINNED;
}

static bool is_on_other_gpu(const visum_call *call, const visum_image *image)
{
    return image->memory == VISUM_MEMORY_DEVICE && image->device != call->gpu->index;
}

/* Neither side is pageable. Kernels are the faster within a GPU, the copy engines across a bus.
 * From host to host, the driver would make the calling thread wait. */
static void queue_copy(visum_call *call, const visum_image *src, const visum_image *dst)
{
    const bool crosses_bus = is_on_host(src) != is_on_host(dst) || is_on_other_gpu(call, src) ||
                             is_on_other_gpu(call, dst);
    if (crosses_bus && suits_copy_engine(src) && suits_copy_engine(dst))
        copy_by_engine(call, src, dst);
    else
        visum_move(call, src, dst);
}

static visum_image slot_image(const visum_staging *staging, int slot, const visum_image *like)
{
    visum_image image =
        visum_dense_image(like->type, like->width, like->height, like->channels, like->batch);
    image.data = staging->slots + (size_t)slot * SLOT_BYTES;
    image.memory = VISUM_MEMORY_PINNED;
    return image;
}

static void await_slot(visum_call *call, int slot)
{
    if (visum_call_live(call))
        visum_note(call, VISUM_CU(cuEventSynchronize, call->stream->staging.done[slot]));
}

/* Queues a copy that uses the slot, and marks its end even if it failed part of the way. */
static void copy_with_slot(visum_call *call, int slot, const visum_image *src,
                           const visum_image *dst)
{
    if (!visum_call_live(call))
        return;
    queue_copy(call, src, dst);
    visum_note(call,
               VISUM_CU(cuEventRecord, call->stream->staging.done[slot], call->stream->native));
}

static void upload(visum_call *call, const visum_image *src, const visum_image *dst)
{
    visum_staging *staging = &call->stream->staging;
    const visum_cut cut = visum_cut_image(src, SLOT_BYTES);
    for (int64_t i = 0; i < cut.count && visum_call_live(call); i++) {
        const int slot = staging->next_slot;
        const visum_image from = visum_piece(src, &cut, i), to = visum_piece(dst, &cut, i);
        const visum_image staged = slot_image(staging, slot, &from);
        await_slot(call, slot);
        visum_move_on_host(call, &from, &staged);
        copy_with_slot(call, slot, &staged, &to);
        staging->next_slot = (slot + 1) % VISUM_STAGING_SLOTS;
    }
}

static void download(visum_call *call, const visum_image *src, const visum_image *dst)
{
    const visum_staging *staging = &call->stream->staging;
    const visum_cut cut = visum_cut_image(src, SLOT_BYTES);
    for (int64_t i = 0; i < cut.count + VISUM_STAGING_SLOTS && visum_call_live(call); i++) {
        const int slot = (int)(i % VISUM_STAGING_SLOTS);
        if (i >= VISUM_STAGING_SLOTS) {
            const visum_image to = visum_piece(dst, &cut, i - VISUM_STAGING_SLOTS);
            const visum_image staged = slot_image(staging, slot, &to);
            await_slot(call, slot);
            visum_move_on_host(call, &staged, &to);
        }
        if (i < cut.count) {
            const visum_image from = visum_piece(src, &cut, i);
            const visum_image staged = slot_image(staging, slot, &from);
            copy_with_slot(call, slot, &from, &staged);
        }
    }
}

/* No kernel can reach another GPU's memory, so both sides must suit the copy engines; our staging
 * always does. */
static visum_status check_layouts(const visum_call *call, const visum_image *src,
                                  const visum_image *dst)
{
    if (!is_on_other_gpu(call, src) && !is_on_other_gpu(call, dst))
        return VISUM_OK;
    if ((src->memory == VISUM_MEMORY_PAGEABLE || suits_copy_engine(src)) &&
        (dst->memory == VISUM_MEMORY_PAGEABLE || suits_copy_engine(dst)))
        return VISUM_OK;
    return VISUM_FAIL(VISUM_ERROR_WRONG_MEMORY,
                      "with an image on another GPU than the stream's, cuda:%d, pixels must be "
                      "interleaved and rows ascending",
                      call->gpu->index);
}

void visum_transfer(visum_call *call, const visum_image *src, const visum_image *dst)
{
    if (!visum_note(call, check_layouts(call, src, dst)))
        return;
    if (src->memory != VISUM_MEMORY_PAGEABLE && dst->memory != VISUM_MEMORY_PAGEABLE) {
        queue_copy(call, src, dst);
    } else if (is_on_host(src) && is_on_host(dst)) {
        visum_call_wait(call, pageable_copy);
        visum_move_on_host(call, src, dst);
    } else if (visum_call_may_wait(call, pageable_copy) &&
               visum_note(call, prepare_slots(&call->stream->staging))) {
        (src->memory == VISUM_MEMORY_PAGEABLE ? upload : download)(call, src, dst);
    }
}
