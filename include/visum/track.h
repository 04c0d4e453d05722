/* Finding corners, and following points from frame to frame. A list of points is an image of one
 * channel, 2 wide, with a row of x and y for each. Like other small operands, it may lie on the
 * host whatever the stream. Frames are as in <visum/flow.h>. Every device gives the same bytes.
 * NULL options mean all defaults. docs/tracking.md has the rules. */
#ifndef VISUM_TRACK_H
#define VISUM_TRACK_H

#include <visum/flow.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VISUM_MAX_POINTS = 1 << 24 };

typedef int32_t visum_corner_method;
enum { VISUM_CORNERS_SHI_TOMASI = 0, VISUM_CORNERS_HARRIS = 1 };

typedef struct visum_good_features_options {
    uint32_t size;
    visum_corner_method method; /* default VISUM_CORNERS_SHI_TOMASI */
    visum_color_space order;    /* of a colour image; default VISUM_COLOR_RGB */
    int32_t window;             /* the side of the square that gradients are summed in; default 3 */
    double quality;             /* a corner scores above this share of the best; default 0.01 */
    double min_distance;        /* between two corners; default 10 */
    double k;                   /* Harris's; default 0.04 */
    int32_t max_corners;        /* for visum_op_run(); here the length of `points` counts */
    uint32_t reserved;
} visum_good_features_options;

VISUM_API void visum_good_features_init(visum_good_features_options *options, size_t size);

static inline visum_good_features_options visum_good_features_defaults(void)
{
    visum_good_features_options options;
    visum_good_features_init(&options, sizeof options);
    return options;
}

/* The best corners, from the best down, as many as `points` holds: f32, padded with NaN. `count` is
 * one s64. `mask` may be NULL, and so may `scores`, an f32 vector as long as `points`. */
VISUM_API visum_status visum_good_features(visum_stream *stream, const visum_image *src,
                                           const visum_image *mask, const visum_image *points,
                                           const visum_image *count, const visum_image *scores,
                                           const visum_good_features_options *options);

typedef struct visum_track_points_options {
    uint32_t size;
    visum_color_space order; /* of colour frames; default VISUM_COLOR_RGB */
    int32_t window;          /* its side, from 3 to 31; default 21 */
    int32_t levels;          /* of the pyramid, at most, with the frame itself; default 4 */
    int32_t iterations;      /* at each level, at most; default 30 */
    uint32_t reserved;
    double epsilon;        /* a shorter step ends them; default 0.01 */
    double min_eigenvalue; /* a flatter window is lost; in OpenCV's units, default 0.0001 */
    /* From 0 up, each point is tracked back too, and is lost unless it returns to within so many
     * pixels. The default, VISUM_AUTO, is no such check. */
    double check;
} visum_track_points_options;

VISUM_API void visum_track_points_init(visum_track_points_options *options, size_t size);

static inline visum_track_points_options visum_track_points_defaults(void)
{
    visum_track_points_options options;
    visum_track_points_init(&options, sizeof options);
    return options;
}

/* Where the `points` of `a`, which are f32 or f64, are in `b`, by pyramidal Lucas-Kanade. `initial`
 * is NULL, or a guess at that. `moved` is f32. `tracked` is a u8 vector, with 0 for a point that is
 * lost and 1 for any other. `errors` is NULL, or an f32 vector: the mean difference in each window,
 * in levels from 0 to 255, or NaN for a point that is lost. */
VISUM_API visum_status visum_track_points(visum_stream *stream, const visum_image *a,
                                          const visum_image *b, const visum_image *points,
                                          const visum_image *initial, const visum_image *moved,
                                          const visum_image *tracked, const visum_image *errors,
                                          const visum_track_points_options *options);

#ifdef __cplusplus
}
#endif

#endif
