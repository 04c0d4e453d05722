/* The options of optical flow, and what each method makes of them. */
#include <inttypes.h>

#include "ops/flow/methods.h"

const char *const visum_flow_method_names[] = {"dis", "farneback", "tvl1", "brox", "engine", NULL};
const char *const visum_flow_preset_names[] = {"ultrafast", "fast", "medium", "slow", NULL};

#define AUTOMATIC(kind, field, least, most, text)                                                  \
    {                                                                                              \
        .name = #field, text, kind, offsetof(flow_options, field), VISUM_AUTO, least, most         \
    }
#define WHOLE(...) AUTOMATIC(VISUM_OPTION_INT, __VA_ARGS__)
#define REAL(...) AUTOMATIC(VISUM_OPTION_REAL, __VA_ARGS__)

const visum_option visum_flow_option_table[FLOW_OPTION_COUNT] = {
    METHOD_OPTIONS(flow_options, 1),
    WHOLE(levels, 1, MAX_LEVELS, "of the pyramid, at most; by default as many as fit"),
    WHOLE(finest_level, 0, MAX_LEVELS,
          "the last that is worked on; the flow is enlarged from there"),
    WHOLE(iterations, 1, 1000, "of the innermost loop"),
    WHOLE(warps, 1, 100,
          "for tvl1 and brox: how often a level's second frame is pulled along the flow"),
    WHOLE(refinements, 0, 100, "for dis and brox: how often the robust weights are renewed"),
    WHOLE(window, 3, 2 * MAX_WINDOW_RADIUS + 1,
          "the side of dis's patches, 8, 12 or 16; or of farneback's window, which is odd"),
    WHOLE(stride, 1, MAX_PATCH, "for dis: from one patch to the next"),
    WHOLE(poly_n, 1, MAX_FIT_RADIUS, "for farneback: it fits quadratics within so many pixels"),
    WHOLE(gaussian, 0, 1, "for farneback: 1 weighs its window by a Gaussian"),
    WHOLE(median, 0, 1, "for tvl1 and brox: 1 takes a 5x5 median of the flow after each warp"),
    WHOLE(mean_normalization, 0, 1, "for dis: 1 ignores a difference in patches' mean brightness"),
    WHOLE(spatial_propagation, 0, 1, "for dis: 1 has a patch try its neighbours' shifts"),
    WHOLE(grid, 1, 4, "for the engine: it finds a vector for each square of this side, 1, 2 or 4"),
    WHOLE(upsample, 0, 1, "for the engine: 0 gives those vectors themselves"),
    WHOLE(temporal, 0, 1, "for the engine, on video: 1 tries the flow of the pair before"),
    REAL(scale, 0.3, 0.95, "of each level to the one below"),
    REAL(poly_sigma, 0.5, 10, "for farneback: of the weights of its fit"),
    REAL(alpha, 1e-3, 1e4, "for dis and brox: the weight of smoothness"),
    REAL(gamma, 0, 1e4,
         "for dis and brox: the weight of a constant gradient; for tvl1: how freely the light may "
         "change"),
    REAL(delta, 0, 1e4, "for dis and brox: the weight of a constant brightness"),
    REAL(data_weight, 1e-4, 100, "for tvl1: its lambda; less is smoother"),
    REAL(theta, 1e-3, 100, "for tvl1: how loosely its two halves are coupled"),
    REAL(tau, 1e-3, 0.25, "for tvl1: its step"),
    REAL(epsilon, 0, 4,
         "for tvl1: it ends a warp once the flow changes by less; for dis and brox: the robust "
         "penalties are round within this"),
    {"regions", "for the engine: rows of x, y, width and height; elsewhere the flow is 0",
     VISUM_OPTION_MATRIX, offsetof(flow_options, regions), 0, -1e9, 1e9},
};

typedef struct setting {
    size_t offset; /* 0 ends a list */
    double value;
} setting;

#define SET(field, value)                                                                          \
    {                                                                                              \
        offsetof(flow_options, field), value                                                       \
    }
#define PYRAMID(finest, ratio) SET(levels, MAX_LEVELS), SET(finest_level, finest), SET(scale, ratio)
#define ENERGY(smoothness)                                                                         \
    SET(alpha, smoothness), SET(gamma, 10), SET(delta, 5), SET(epsilon, 0.0173)
#define DIS(finest, patch_stride, descents, weighings)                                             \
    {                                                                                              \
        PYRAMID(finest, 0.5), SET(window, 8), SET(stride, patch_stride),                           \
            SET(iterations, descents), SET(refinements, weighings), SET(mean_normalization, 1),    \
            SET(spatial_propagation, 1), ENERGY(20)                                                \
    }

/* A method has the options that are here. */
static const setting *defaults_of(const flow_options *options)
{
    enum { MOST = 14 };
    static const setting dis[][MOST] = {DIS(2, 4, 12, 0), DIS(2, 4, 16, 5), DIS(1, 3, 25, 5),
                                        DIS(0, 3, 25, 5)};
    static const setting others[][MOST] = {
        [VISUM_FLOW_FARNEBACK] = {PYRAMID(0, 0.5), SET(window, 13), SET(iterations, 10),
                                  SET(poly_n, 5), SET(poly_sigma, 1.1), SET(gaussian, 0)},
        [VISUM_FLOW_TVL1] = {PYRAMID(0, 0.8), SET(warps, 5), SET(iterations, 300),
                             SET(epsilon, 0.01), SET(data_weight, 0.15), SET(theta, 0.3),
                             SET(tau, 0.25), SET(gamma, 0), SET(median, 1)},
        [VISUM_FLOW_BROX] = {PYRAMID(0, 0.8), SET(warps, 1), SET(refinements, 5),
                             SET(iterations, 10), ENERGY(14), SET(median, 0)},
        [VISUM_FLOW_ENGINE] = {SET(grid, 4), SET(upsample, 1), SET(temporal, 0)}};
    return options->method == VISUM_FLOW_DIS ? dis[options->preset] : others[options->method];
}

static visum_status refuse_option(const flow_options *options, const char *name)
{
    return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is no option of the method %s", name,
                      visum_flow_method_names[options->method]);
}

static visum_status settle_option(flow_options *options, const visum_option *option)
{
    const setting *found = defaults_of(options);
    while (found->offset && found->offset != option->offset)
        found++;
    void *field = (uint8_t *)options + option->offset;
    const bool is_real = option->kind == VISUM_OPTION_REAL;
    const double given = is_real ? *(double *)field : *(int32_t *)field;
    if (given >= option->min)
        return found->offset ? VISUM_OK : refuse_option(options, option->name);
    if (given != VISUM_AUTO)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is %.10g; it must be from %.10g to %.10g",
                          option->name, given, option->min, option->max);
    if (is_real)
        *(double *)field = found->value;
    else
        *(int32_t *)field = (int32_t)found->value;
    return VISUM_OK;
}

visum_status visum_settle_options(flow_options *options)
{
    for (const visum_option *option = visum_flow_option_table; option->kind != VISUM_OPTION_MATRIX;
         option++)
        if (option->kind != VISUM_OPTION_CHOICE)
            VISUM_TRY(settle_option(options, option));
    const visum_flow_method method = options->method;
    const int32_t window = options->window;
    if (method != VISUM_FLOW_ENGINE && options->regions.rows)
        return refuse_option(options, "regions");
    if (method != VISUM_FLOW_ENGINE && method != VISUM_FLOW_DIS &&
        options->preset != VISUM_FLOW_MEDIUM)
        return refuse_option(options, "preset");
    if (method == VISUM_FLOW_DIS && window != 8 && window != 12 && window != 16)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "window is %d; for dis it must be 8, 12 or 16",
                          window);
    if (method == VISUM_FLOW_DIS && options->stride > window)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "stride is %d, which is more than window, %d",
                          options->stride, window);
    if ((method == VISUM_FLOW_DIS || method == VISUM_FLOW_BROX) && options->epsilon < 1e-4)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "epsilon is %g; for %s it must be at least 0.0001",
                          options->epsilon, visum_flow_method_names[method]);
    if (method == VISUM_FLOW_FARNEBACK && window % 2 == 0)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "window is %d; for farneback it must be odd",
                          window);
    if (options->regions.rows &&
        (options->regions.columns != 4 || options->regions.rows > VISUM_MAX_FLOW_REGIONS))
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "regions has %" PRId64 " rows of %" PRId64
                          " numbers; it may have %d rows of 4",
                          options->regions.rows, options->regions.columns, VISUM_MAX_FLOW_REGIONS);
    if (options->grid == 3)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "grid is 3; it must be 1, 2 or 4");
    return VISUM_OK;
}

pyramid_rules visum_pyramid_rules(const flow_options *settled)
{
    static const int32_t work_planes[] = {VARIATIONAL_WORK, FARNEBACK_WORK, TVL1_WORK,
                                          VARIATIONAL_WORK};
    const bool has_light = settled->method == VISUM_FLOW_TVL1 && settled->gamma > 0;
    /* Brox's second derivatives need frames that are a little smooth. */
    return (pyramid_rules){settled->scale,
                           settled->levels,
                           settled->finest_level,
                           work_planes[settled->method] + (has_light ? LIGHT_WORK : 0),
                           settled->method == VISUM_FLOW_BROX ? 0.15F : 0,
                           has_light};
}
