/* What the operations share whose batch is the frames of a video. */
#ifndef VISUM_OPS_DENOISE_TEMPORAL_HOST_H
#define VISUM_OPS_DENOISE_TEMPORAL_HOST_H

#include <inttypes.h>

#include <visum/denoise.h>

#include "core/move.h"
#include "core/op.h"

#define TEMPORAL_OPTIONS(type)                                                                     \
    {"frames",                                                                                     \
     "how many frames decide each one, itself among them; it is odd",                              \
     VISUM_OPTION_INT,                                                                             \
     offsetof(type, frames),                                                                       \
     .initial = 5,                                                                                 \
     .min = 1,                                                                                     \
     .max = VISUM_MAX_TEMPORAL_FRAMES},                                                            \
    {                                                                                              \
        "index", "the one frame that is wanted; by default, all", VISUM_OPTION_INT,                \
            offsetof(type, index), .initial = VISUM_AUTO, .max = INT32_MAX                         \
    }

/* For the descriptor's `plan`. */
static inline visum_status plan_temporal(const visum_image *src, int32_t frames, int32_t index,
                                         visum_image *dst)
{
    if (frames % 2 == 0)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "frames is %d; it must be odd", frames);
    if (index >= src->batch)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "index is %d, but src has only %" PRId64 " frames",
                          index, src->batch);
    *dst = visum_dense_image(src->type, src->width, src->height, src->channels,
                             index < 0 ? src->batch : 1);
    return VISUM_OK;
}

/* For the descriptor's `suit`. */
static inline void suit_frames(int index, const void *options, visum_image *shape)
{
    (void)index;
    (void)options;
    if (shape->batch == 1 && shape->height > 2) {
        shape->height = visum_div_up(shape->height, 3);
        shape->batch = 3;
    }
}

typedef struct frame_window {
    visum_image frames; /* fewer near the video's ends */
    int32_t own;        /* which of them is wanted */
    visum_image src, dst;
} frame_window;

/* For an image of the call's output. */
static inline frame_window window_for(const visum_call *call, int32_t frames, int32_t index,
                                      int64_t output)
{
    const int64_t own = index < 0 ? output : index, first = visum_max(own - frames / 2, 0),
                  end = visum_min(own + frames / 2 + 1, call->in->batch);
    return (frame_window){visum_some_images(call->in, first, end - first), (int32_t)(own - first),
                          visum_some_images(call->in, own, 1),
                          visum_some_images(call->out, output, 1)};
}

#endif
