/* Non-local means, for the drivers of this family. */
#ifndef VISUM_OPS_NLMEANS_HOST_H
#define VISUM_OPS_NLMEANS_HOST_H

#include <float.h>

#include <visum/denoise.h>

#include "core/op.h"
#include "ops/denoise/nlmeans.h"
#include "ops/denoise/temporal_host.h"
#include "simd/dispatch.h"

/* The rows of the options table that the plain and the colour form share. */
#define NLMEANS_WINDOW_OPTIONS(type)                                                               \
    {"patch",          "the side of the patches that are compared; an even side grows by one",     \
     VISUM_OPTION_INT, offsetof(type, patch),                                                      \
     .initial = 7,     .min = 1,                                                                   \
     .max = 63},                                                                                   \
        {"search",                                                                                 \
         "the side of the window in which they are sought; an even side grows by one",             \
         VISUM_OPTION_INT,                                                                         \
         offsetof(type, search),                                                                   \
         .initial = 21,                                                                            \
         .min = 1,                                                                                 \
         .max = 255},                                                                              \
    {                                                                                              \
        "border", "what lies beyond the edges", VISUM_OPTION_CHOICE, offsetof(type, border),       \
            .initial = VISUM_BORDER_REFLECT101, .choices = visum_border_names                      \
    }

#define NLMEANS_STRENGTH_OPTIONS(type)                                                             \
    {"norm",                                                                                       \
     "how patches are compared",                                                                   \
     VISUM_OPTION_CHOICE,                                                                          \
     offsetof(type, norm),                                                                         \
     .initial = VISUM_NORM_L2,                                                                     \
     .choices = visum_norm_names},                                                                 \
        {"h",                                                                                      \
         "the strength, in the image's own units: start near the noise's standard deviation",      \
         VISUM_OPTION_REAL,                                                                        \
         offsetof(type, h),                                                                        \
         .initial = 3,                                                                             \
         .max = FLT_MAX,                                                                           \
         .position = 1},                                                                           \
    {                                                                                              \
        "h_channels", "one strength for each channel, in place of h", VISUM_OPTION_LIST,           \
            offsetof(type, h_channels), .max = FLT_MAX                                             \
    }

visum_status visum_nlmeans_check_strengths(const visum_image *src, const visum_list *h_channels);

/* Each device's way to run a pass, whose table is not yet made. */
void visum_nlmeans_run_reference(visum_call *call, nlmeans_pass *pass);
void visum_nlmeans_run_cpu(visum_call *call, nlmeans_pass *pass);
void visum_nlmeans_run_gpu(visum_call *call, nlmeans_pass *pass);

/* The whole operation on interleaved images, with complete options. */
void visum_nlmeans_filter(visum_call *call, const visum_image *src, const visum_image *dst,
                          const visum_nlmeans_options *options);

void visum_nlmeans_filter_window(visum_call *call, const frame_window *window,
                                 const visum_nlmeans_options *options);

/* Gives an integer pass its table, in scratch on the host. */
void visum_nlmeans_make_host_table(visum_call *call, nlmeans_pass *pass);

/* The table of weights as a formula, which is several times faster than vector lookups. It is used
 * only where it has been found to give every entry exactly. */
enum { NLMEANS_CURVE_TERMS = 7 };
typedef struct nlmeans_curve {
    bool fits;
    int32_t first_zero;
    float halvings_per_index;
    float terms[NLMEANS_CURVE_TERMS];
} nlmeans_curve;

VISUM_SIMD_DECLARE(void, visum_nlmeans_fit_curve, (nlmeans_curve * curve, const nlmeans_pass *pass))

/* A job is a tile. Sizes and offsets are in 32-bit lanes; each worker has these arrays. */
typedef struct nlmeans_tiling {
    const nlmeans_pass *pass;
    nlmeans_curve curve;
    int64_t tiles_across, tiles_down;
    int32_t width, height;
    int64_t pitch,
        plane_size; /* samples: a plane for each channel, with margins; and another frame's */
    int64_t line_size, columns, weights; /* a line of each of these for each dx */
    int64_t totals;                      /* for each vector of pixels, its sums and their weights */
    int64_t worker_size;
    int32_t *memory;
} nlmeans_tiling;

/* Lanes in the widest vector, and how many vectors are weighed together. */
enum { NLMEANS_WIDEST_VECTOR = 16, NLMEANS_BUNCH = 4 };

VISUM_SIMD_DECLARE_JOB(visum_nlmeans_tile)

#endif
