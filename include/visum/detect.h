/* Detecting objects with OpenCV's cascades, and work on lists of boxes. Each operation gives the
 * same bytes on every device. NULL options mean all defaults. docs/detect.md has the rules.
 *
 * A list of boxes is an image of width 4 with a row for each box: x, y, width and height. A box
 * with no width or no height is no box, so a list may be padded with zeros. Lists and counts are
 * small: like the results of <visum/stats.h>, they may lie on the host even if the stream is a
 * GPU's. A list's length is its capacity. It holds the first results if there are more, and `count`
 * is the true number in either case; the status is then VISUM_WARNING_OVERFLOW, on the CPU and if
 * `count` is in pageable memory. Other calls do not wait to find out. */
#ifndef VISUM_DETECT_H
#define VISUM_DETECT_H

#include <visum/color.h>
#include <visum/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    VISUM_MAX_BOXES = 1 << 20,      /* in a list */
    VISUM_MAX_CASCADE_WINDOW = 128, /* pixels a side */
    VISUM_MAX_DETECT_SIDE = 1 << 20
};

/* Any number of threads and streams may use one at once. */
typedef struct visum_cascade visum_cascade;

/* Reads a Haar or LBP cascade in either of OpenCV's XML formats, plain or gzipped. A name with no
 * slash that is no file, such as "frontalface_default", is looked for in the folders of
 * VISUM_CASCADE_PATH, and then in those where OpenCV installs its cascades. */
VISUM_API visum_status visum_cascade_load(visum_cascade **cascade, const char *name);

/* The same from a file's bytes, which are not needed afterwards. */
VISUM_API visum_status visum_cascade_load_memory(visum_cascade **cascade, const void *bytes,
                                                 size_t size);

/* NULL does nothing. It waits for the GPUs that have used the cascade, which must outlive any graph
 * that it was captured in. */
VISUM_API void visum_cascade_destroy(visum_cascade *cascade);

typedef struct visum_cascade_info {
    uint32_t size;     /* set by the caller */
    int32_t is_lbp;    /* rather than Haar */
    visum_size window; /* the smallest object that it finds */
    int32_t stages;
    int32_t nodes;
    const char *path; /* the cascade's own copy; NULL if it came from memory */
} visum_cascade_info;

VISUM_API visum_status visum_cascade_describe(const visum_cascade *cascade,
                                              visum_cascade_info *info);

/* visum_detect() with this cascade, as an operation of <visum/ops.h> that lasts as long as it.
 * visum_op_find("detect") describes the same operation, but has no cascade to run with. */
VISUM_API const visum_op *visum_cascade_op(const visum_cascade *cascade);

typedef struct visum_detect_options {
    uint32_t size;
    /* An object is where more than so many windows agree. 0 gives the windows themselves. Higher
     * values give fewer false boxes, and miss more. Default 3. */
    int32_t min_neighbors;
    /* From one size that is tried to the next: 1.001 or more. Closer to 1 finds more, at a cost of
     * about 1 / (scale_factor - 1). Default 1.1. */
    double scale_factor;
    visum_size min_size, max_size; /* of the objects; by default VISUM_AUTO, for no bound */
    visum_color_space order;       /* of a colour image; default VISUM_COLOR_RGB */
    int32_t largest;               /* 1 gives only the box with the largest area */
    int32_t capacity;              /* for visum_op_shapes(); visum_detect() goes by `boxes` */
    uint32_t reserved;
} visum_detect_options;

VISUM_API void visum_detect_init(visum_detect_options *options, size_t size);

static inline visum_detect_options visum_detect_defaults(void)
{
    visum_detect_options options;
    visum_detect_init(&options, sizeof options);
    return options;
}

/* Finds what OpenCV 4's detectMultiScale() finds on the CPU, in its order at one thread. `src` is
 * u8 or u16, gray or colour.
 *
 * `boxes` is s32, and `count` an s64 vector of width 1. `neighbors` (s32) and `scores` (f32) are
 * vectors with an element for each row of `boxes`, or NULL: how many windows agree on the box, and
 * the greatest sum that the last stage gave one of them.
 *
 * If absurdly many windows pass, an image's count is -1 and its list is empty. A call that can see
 * that count returns VISUM_ERROR_LIMIT. */
VISUM_API visum_status visum_detect(visum_stream *stream, const visum_cascade *cascade,
                                    const visum_image *src, const visum_image *boxes,
                                    const visum_image *count, const visum_image *neighbors,
                                    const visum_image *scores, const visum_detect_options *options);

typedef struct visum_group_rectangles_options {
    uint32_t size;
    /* A group is kept if it has more boxes than this. 0 leaves the boxes as they are. Default 1. */
    int32_t threshold;
    /* Boxes are alike if no edge differs by more than this share of their mean side: 0 to 2.
     * Default 0.2. */
    double eps;
    int32_t capacity; /* for visum_op_shapes(); visum_group_rectangles() goes by `groups` */
    uint32_t reserved;
} visum_group_rectangles_options;

VISUM_API void visum_group_rectangles_init(visum_group_rectangles_options *options, size_t size);

static inline visum_group_rectangles_options visum_group_rectangles_defaults(void)
{
    visum_group_rectangles_options options;
    visum_group_rectangles_init(&options, sizeof options);
    return options;
}

/* OpenCV's groupRectangles(): the mean of each group of boxes that are alike, in the order of their
 * first boxes, but for weak groups within strong ones. `boxes` is s32, s64, f32 or f64, and is
 * rounded. `groups` is s32. `weights`, an s32 vector or NULL, gets the size of each group. */
VISUM_API visum_status visum_group_rectangles(visum_stream *stream, const visum_image *boxes,
                                              const visum_image *groups, const visum_image *count,
                                              const visum_image *weights,
                                              const visum_group_rectangles_options *options);

typedef int32_t visum_box_format;
enum {
    VISUM_BOXES_XYWH = 0, /* x, y, width, height */
    VISUM_BOXES_XYXY = 1  /* left, top, right, bottom, as networks give them */
};

typedef struct visum_non_max_suppression_options {
    uint32_t size;
    visum_box_format format; /* default VISUM_BOXES_XYWH */
    double threshold;        /* of the intersection over the union; default 0.5 */
    double min_score;        /* boxes that score less are dropped; default -INFINITY */
    int32_t capacity; /* for visum_op_shapes(); visum_non_max_suppression() goes by `indices` */
    uint32_t reserved;
} visum_non_max_suppression_options;

VISUM_API void visum_non_max_suppression_init(visum_non_max_suppression_options *options,
                                              size_t size);

static inline visum_non_max_suppression_options visum_non_max_suppression_defaults(void)
{
    visum_non_max_suppression_options options;
    visum_non_max_suppression_init(&options, sizeof options);
    return options;
}

/* Goes through the boxes from the best score down, the earlier first in a tie, and keeps each that
 * overlaps none that is kept already by more than the threshold. `scores` is an f32 or f64 vector.
 * `labels` is an s32 or s64 vector, or NULL; boxes with different labels leave each other alone.
 * `indices`, an s64 vector, gets the rows of the kept boxes in that order, and then -1. */
VISUM_API visum_status visum_non_max_suppression(visum_stream *stream, const visum_image *boxes,
                                                 const visum_image *scores,
                                                 const visum_image *labels,
                                                 const visum_image *indices,
                                                 const visum_image *count,
                                                 const visum_non_max_suppression_options *options);

#ifdef __cplusplus
}
#endif

#endif
