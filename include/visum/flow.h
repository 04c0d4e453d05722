/* Optical flow. A flow is an f32 image of 2 channels, u and v, in pixels: what is at (x, y) in the
 * first frame is at (x + u, y + v) in the second. Frames are u8, u16 or f32, gray or colour. But
 * for the engine, each operation gives the same bytes on every device. NULL options mean all
 * defaults. docs/flow.md has the rules. */
#ifndef VISUM_FLOW_H
#define VISUM_FLOW_H

#include <visum/color.h>
#include <visum/geometry.h>
#include <visum/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VISUM_MAX_FLOW_SIDE = 32768, VISUM_MAX_FLOW_PIXELS = 1 << 26, VISUM_MAX_FLOW_REGIONS = 64 };

typedef int32_t visum_flow_method;
enum {
    VISUM_FLOW_DIS = 0,       /* dense inverse search: quick, and good at large motions */
    VISUM_FLOW_FARNEBACK = 1, /* smooth, and blurred at the edges of things */
    VISUM_FLOW_TVL1 = 2,      /* sharp at those edges */
    VISUM_FLOW_BROX = 3,      /* the most accurate, also where the light changes */
    VISUM_FLOW_ENGINE = 4     /* NVIDIA's hardware, which leaves the GPU's cores free */
};

typedef int32_t visum_flow_preset;
enum { VISUM_FLOW_ULTRAFAST = 0, VISUM_FLOW_FAST = 1, VISUM_FLOW_MEDIUM = 2, VISUM_FLOW_SLOW = 3 };

/* Unless it says otherwise, a field's default is VISUM_AUTO, for the value that docs/flow.md lists
 * for the method. To set one that the method does not have is an error. */
typedef struct visum_optical_flow_options {
    uint32_t size;
    visum_flow_method method; /* default VISUM_FLOW_DIS */
    visum_flow_preset preset; /* for DIS and the engine; default VISUM_FLOW_MEDIUM */
    visum_color_space order;  /* of colour frames; default VISUM_COLOR_RGB */

    int32_t levels;             /* of the pyramid, at most */
    int32_t finest_level;       /* the last that is worked on; the flow is enlarged from there */
    int32_t iterations;         /* of the innermost loop */
    int32_t warps;              /* how often a level's second frame is pulled along the flow anew */
    int32_t refinements;        /* how often the robust weights are renewed */
    int32_t window;             /* the side of DIS's patches, or of Farnebäck's window */
    int32_t stride;             /* from one patch to the next */
    int32_t poly_n;             /* Farnebäck fits quadratics within so many pixels */
    int32_t gaussian;           /* 1 weighs his window by a Gaussian */
    int32_t median;             /* 1 takes a 5x5 median of the flow after each warp */
    int32_t mean_normalization; /* 1 has DIS ignore a difference in patches' mean brightness */
    int32_t spatial_propagation; /* 1 has a patch try its neighbours' shifts */

    int32_t grid;     /* the engine finds a vector for each square of this side: 1, 2 or 4 */
    int32_t upsample; /* 0 gives those vectors themselves */
    int32_t temporal; /* with a visum_flow, 1 has it try the flow of the pair before */
    uint32_t reserved;

    double scale;       /* of each level to the one below */
    double poly_sigma;  /* of the weights of Farnebäck's fit */
    double alpha;       /* the weight of smoothness */
    double gamma;       /* of a constant gradient; for TV-L1, how freely the light may change */
    double delta;       /* of a constant brightness */
    double data_weight; /* TV-L1's lambda; less is smoother */
    double theta;       /* how loosely its two halves are coupled */
    double tau;         /* its step */
    /* TV-L1 ends a warp once the flow changes by less, as a root mean square. For DIS and Brox, the
     * robust penalties are round within this. */
    double epsilon;

    /* For the engine: rows of x, y, width and height, outside which the flow is 0. Default: all. */
    visum_matrix regions;
} visum_optical_flow_options;

VISUM_API void visum_optical_flow_init(visum_optical_flow_options *options, size_t size);

static inline visum_optical_flow_options visum_optical_flow_defaults(void)
{
    visum_optical_flow_options options;
    visum_optical_flow_init(&options, sizeof options);
    return options;
}

/* The flow from `a` to `b`, which is always finite. `initial` is a flow to start from, or NULL; it
 * may be the same view as `flow`. */
VISUM_API visum_status visum_optical_flow(visum_stream *stream, const visum_image *a,
                                          const visum_image *b, const visum_image *initial,
                                          const visum_image *flow,
                                          const visum_optical_flow_options *options);

/* Follows a video: it keeps the last frame's pyramid, and its buffers. One thread at a time may use
 * it, on any streams of one device. */
typedef struct visum_flow visum_flow;

VISUM_API visum_status visum_flow_create(visum_flow **video);

/* Both wait for its work, and give back its memory. NULL does nothing. After a reset, the next
 * frame is a first one. */
VISUM_API void visum_flow_reset(visum_flow *video);
VISUM_API void visum_flow_destroy(visum_flow *video);

/* The flow from the frame before to this one; for a first frame, zeros. The size, the method and
 * the options of its pyramid must stay as they were. `initial` may be NULL. So may `cost`, which
 * only the engine fills in: u8, of the flow's size, and higher where a vector fits worse. It cannot
 * be captured in a graph. */
VISUM_API visum_status visum_flow_next(visum_stream *stream, visum_flow *video,
                                       const visum_image *frame, const visum_image *initial,
                                       const visum_image *flow, const visum_image *cost,
                                       const visum_optical_flow_options *options);

/* That function as an operation of <visum/ops.h>, which lasts as long as the handle. */
VISUM_API const visum_op *visum_flow_op(const visum_flow *video, int32_t with_cost);

/* Takes each pixel from where the flow leads: of the second frame, it makes a likeness of the
 * first. It takes what visum_remap() takes. */
VISUM_API visum_status visum_warp_flow(visum_stream *stream, const visum_image *src,
                                       const visum_image *flow, const visum_image *dst,
                                       const visum_remap_options *options);

typedef int32_t visum_splat_mode;
enum { VISUM_SPLAT_MEAN = 0, VISUM_SPLAT_SUM = 1 };

typedef struct visum_splat_flow_options {
    uint32_t size;
    visum_splat_mode mode; /* for all that lands on a pixel; default VISUM_SPLAT_MEAN */
    visum_list value;      /* where nothing lands: one number, or one for each channel; default 0 */
} visum_splat_flow_options;

VISUM_API void visum_splat_flow_init(visum_splat_flow_options *options, size_t size);

static inline visum_splat_flow_options visum_splat_flow_defaults(void)
{
    visum_splat_flow_options options;
    visum_splat_flow_init(&options, sizeof options);
    return options;
}

/* Carries each pixel along the flow, and shares it among the four that it lands between. `src` is
 * u8, u16, s16 or f32, with any number of channels. `weights` is NULL, or f32 from 0 to 1: how much
 * each pixel counts. */
VISUM_API visum_status visum_splat_flow(visum_stream *stream, const visum_image *src,
                                        const visum_image *flow, const visum_image *weights,
                                        const visum_image *dst,
                                        const visum_splat_flow_options *options);

typedef struct visum_interpolate_frames_options {
    uint32_t size;
    visum_flow_method method; /* these three are as for visum_optical_flow() */
    visum_flow_preset preset;
    visum_color_space order;
    double t; /* from 0, which gives `a`, to 1, which gives `b`; default 0.5 */
} visum_interpolate_frames_options;

VISUM_API void visum_interpolate_frames_init(visum_interpolate_frames_options *options,
                                             size_t size);

static inline visum_interpolate_frames_options visum_interpolate_frames_defaults(void)
{
    visum_interpolate_frames_options options;
    visum_interpolate_frames_init(&options, sizeof options);
    return options;
}

/* A frame between two others, which have one type and shape. `forward` and `backward` are the flows
 * from `a` to `b` and back; or both are NULL, and it finds them. */
VISUM_API visum_status visum_interpolate_frames(visum_stream *stream, const visum_image *a,
                                                const visum_image *b, const visum_image *forward,
                                                const visum_image *backward, const visum_image *dst,
                                                const visum_interpolate_frames_options *options);

typedef struct visum_flow_to_color_options {
    uint32_t size;
    visum_color_space order; /* of the picture; default VISUM_COLOR_RGB */
    double max_length;       /* that gets the full colour; by default each flow's greatest */
} visum_flow_to_color_options;

VISUM_API void visum_flow_to_color_init(visum_flow_to_color_options *options, size_t size);

static inline visum_flow_to_color_options visum_flow_to_color_defaults(void)
{
    visum_flow_to_color_options options;
    visum_flow_to_color_init(&options, sizeof options);
    return options;
}

/* A picture in Middlebury's colours, as u8 with 3 channels. A vector that is not known is black. */
VISUM_API visum_status visum_flow_to_color(visum_stream *stream, const visum_image *flow,
                                           const visum_image *dst,
                                           const visum_flow_to_color_options *options);

#ifdef __cplusplus
}
#endif

#endif
