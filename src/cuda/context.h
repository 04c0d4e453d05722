/* CUDA contexts, and what visum keeps in each. */
#ifndef VISUM_CUDA_CONTEXT_H
#define VISUM_CUDA_CONTEXT_H

#include <stdatomic.h>

#include "cuda/driver.h"
#include "cuda/module.h"

/* It lasts as long as the process. */
typedef struct visum_context {
    cu_context handle;
    unsigned long long id; /* tells a context from an earlier one with the same handle */
    const visum_gpu *gpu;
    atomic_bool retained; /* we hold a reference; one met through a caller's stream has none */
    cu_pool pool;         /* our own, for scratch; NULL if the GPU has no pools */
    visum_module_cache modules;
    struct visum_context *next;
} visum_context;

/* The context that the CUDA runtime, and so PyTorch and its kin, use for GPU `index`. */
visum_status visum_context_primary(visum_context **context, int index);

/* The context of a caller's stream, which must be on GPU `index`. */
visum_status visum_context_of_stream(visum_context **context, cu_stream stream, int index);

/* The calling thread's state while visum borrows it. */
typedef struct visum_context_scope {
    bool entered, pushed;
    int capture_mode;
} visum_context_scope;

/* Makes the context current, and keeps our calls from spoiling a capture in another thread. NULL
 * does nothing. Leaving restores the thread, and is harmless after a failure to enter. */
visum_status visum_context_enter(const visum_context *context, visum_context_scope *scope);
void visum_context_leave(visum_context_scope *scope);

/* Enters in order to free something. False, with no message, where that is neither possible nor
 * needed: in a forked child, and once the driver is shutting down. */
bool visum_context_enter_to_release(const visum_context *context, visum_context_scope *scope);

#endif
