/* The life of a cascade. */
#include "ops/detect/cascade.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "cuda/memory.h"
#include "ops/detect/detect_cpu.h"

typedef struct gpu_copy {
    const visum_context *context;
    void *block;
    placed_cascade placed;
    struct gpu_copy *next;
} gpu_copy;

/* Finding one takes no lock. Two threads may both upload, which only wastes a copy. */
struct gpu_copies {
    gpu_copy *_Atomic first;
};

void visum_free_model(cascade_model *model)
{
    free(model->stages);
    free(model->roots);
    free(model->nodes);
}

static visum_status complete(visum_cascade *cascade, const char *path)
{
    const cascade_model *model = &cascade->model;
    for (int32_t i = 0; i < model->node_count; i++)
        cascade->has_tilted |= model->nodes[i].is_tilted;
    cascade->op.context = cascade;
    cascade->on_gpus = visum_new(sizeof *cascade->on_gpus);
    cascade->path = path ? strdup(path) : NULL;
    uint8_t *block = visum_new(visum_placed_bytes(model));
    if (block)
        cascade->on_cpu = visum_place_cascade(
            model,
            (const tile_layout[]){visum_cpu_layout(cascade, 1), visum_cpu_layout(cascade, 2)},
            block, block);
    if (!block || !cascade->on_gpus || (path && !cascade->path))
        return VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY, "there is no memory for the cascade");
    return VISUM_OK;
}

visum_status visum_cascade_from_model(visum_cascade **cascade, cascade_model *model,
                                      const char *path)
{
    visum_cascade *made = visum_new(sizeof *made);
    if (!made) {
        visum_free_model(model);
        return VISUM_ERROR_OUT_OF_MEMORY;
    }
    *made = (visum_cascade){visum_op_def_detect, *model};
    const visum_status status = complete(made, path);
    if (status < 0)
        visum_cascade_destroy(made);
    else
        *cascade = made;
    return status;
}

/* On a stream of its own, since the call's may be under capture. */
static visum_status upload(void *to, const void *from, size_t size)
{
    cu_stream stream = NULL;
    VISUM_TRY(VISUM_CU(cuStreamCreate, &stream, VCU_STREAM_NON_BLOCKING));
    visum_status status =
        VISUM_CU(cuMemcpyAsync, visum_cu_pointer(to), visum_cu_pointer(from), size, stream);
    status = visum_first_error(status, VISUM_CU(cuStreamSynchronize, stream));
    return visum_first_error(status, VISUM_CU(cuStreamDestroy, stream));
}

static visum_status fill_copy(gpu_copy *copy, const cascade_model *model,
                              const tile_layout layouts[2])
{
    const size_t size = visum_placed_bytes(model);
    uint8_t *staged = visum_new(size);
    visum_status status = staged ? visum_cuda_allocate(&copy->block, VISUM_MEMORY_DEVICE, size)
                                 : VISUM_ERROR_OUT_OF_MEMORY;
    if (status >= 0) {
        copy->placed = visum_place_cascade(model, layouts, staged, copy->block);
        status = upload(copy->block, staged, size);
        if (status < 0)
            visum_cuda_release(copy->block, VISUM_MEMORY_DEVICE);
    }
    free(staged);
    return status;
}

placed_cascade visum_cascade_on_gpu(visum_call *call, const visum_cascade *cascade,
                                    const tile_layout layouts[2])
{
    const visum_context *context = call->stream->device.context;
    if (!visum_call_live(call))
        return cascade->on_cpu;
    gpu_copy *copy = atomic_load(&cascade->on_gpus->first);
    while (copy && copy->context != context)
        copy = copy->next;
    if (copy)
        return copy->placed;
    copy = visum_new(sizeof *copy);
    if (!visum_note(call,
                    copy ? fill_copy(copy, &cascade->model, layouts) : VISUM_ERROR_OUT_OF_MEMORY) ||
        !copy) {
        free(copy);
        return cascade->on_cpu;
    }
    copy->context = context;
    while (!atomic_compare_exchange_weak(&cascade->on_gpus->first, &copy->next, copy))
        continue;
    return copy->placed;
}

void visum_cascade_destroy(visum_cascade *cascade)
{
    if (!cascade)
        return;
    for (gpu_copy *next, *copy = cascade->on_gpus ? atomic_load(&cascade->on_gpus->first) : NULL;
         copy; copy = next) {
        visum_context_scope scope;
        /* The driver waits for queued work before it frees a plain block. */
        if (visum_context_enter_to_release(copy->context, &scope))
            visum_cuda_release(copy->block, VISUM_MEMORY_DEVICE);
        visum_context_leave(&scope);
        next = copy->next;
        free(copy);
    }
    visum_free_model(&cascade->model);
    free((void *)cascade->on_cpu.nodes[0]);
    free(cascade->on_gpus);
    free(cascade->path);
    free(cascade);
}

visum_status visum_cascade_describe(const visum_cascade *cascade, visum_cascade_info *info)
{
    if (!cascade || !info)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "cascade_describe: %s is NULL",
                          info ? "cascade" : "info");
    if (info->size < sizeof *info)
        return VISUM_FAIL(
            VISUM_ERROR_ARGUMENT,
            "cascade_describe: info has size %u; set that to sizeof(visum_cascade_info)",
            info->size);
    const cascade_model *model = &cascade->model;
    *info = (visum_cascade_info){info->size,         model->is_lbp,     model->window,
                                 model->stage_count, model->node_count, cascade->path};
    return VISUM_OK;
}

const visum_op *visum_cascade_op(const visum_cascade *cascade)
{
    return cascade ? &cascade->op.info : NULL;
}
