/* The ways to run a fold. */
#ifndef VISUM_OPS_STATS_FOLD_DRIVERS_H
#define VISUM_OPS_STATS_FOLD_DRIVERS_H

#include "ops/stats/fold.h"
#include "ops/stats/pixel_span.h"
#include "simd/dispatch.h"

void visum_sum_reference(visum_call *call);
void visum_count_nonzero_reference(visum_call *call);
void visum_norm_reference(visum_call *call);
void visum_min_max_reference(visum_call *call);
void visum_reduce_reference(visum_call *call);

static inline visum_type sum_type_of(visum_type type)
{
    return format_of(type).infinity ? VISUM_F64 : type == VISUM_U64 ? VISUM_U64 : VISUM_S64;
}

/* The tolerance of a sum of the first input's elements. */
double visum_fold_tolerance(const visum_image *const *inputs);

static inline int64_t fold_images(const fold_task *task)
{
    return task->src.batch * task->lines;
}

/* The task of folding each image of `src` into the call's first `outputs` outputs, with rows joined
 * where every operand allows it. `other` and `mask` may be NULL, or have no size. */
fold_task visum_fold_task(const visum_call *call, fold_kind kind, visum_image src,
                          const visum_image *other, const visum_image *mask, int outputs);

/* Sets task->parts, and takes the scratch for their states. */
void visum_fold_divide(visum_call *call, fold_task *task, int64_t parts);

/* On the call's device. */
void visum_fold(visum_call *call, const fold_task *task);
void visum_fold_gpu(visum_call *call, const fold_task *task);

/* For images one pixel wide, with no mask and no other image, and however many channels. */
void visum_fold_strips(visum_call *call, const fold_task *task);
void visum_fold_strips_gpu(visum_call *call, const fold_task *task);

enum {
    FOLD_STRIP_PIXELS = 1 << 16, /* the most in a span of a strip, so that no lane overflows */
    FOLD_VECTOR_CHANNELS = 2048
};

/* The bytes that visum_fold_span() works in. */
VISUM_SIMD_DECLARE(int64_t, visum_fold_workspace_size, (int64_t channels))

/* Merges a span into the states. An extreme may be given a pixel that is too early, but not before
 * the span. */
VISUM_SIMD_DECLARE(void, visum_fold_span,
                   (const fold_task *task, pixel_span span, void *workspace, fold_state *states))

/* The first pixel of a span that counts and has this key in the channel. There must be one. */
VISUM_SIMD_DECLARE(int64_t, visum_fold_locate,
                   (const fold_task *task, pixel_span span, int64_t channel, uint64_t key))

#endif
