/* The methods of optical flow, and their options. */
#ifndef VISUM_OPS_FLOW_METHODS_H
#define VISUM_OPS_FLOW_METHODS_H

#include "ops/flow/pyramid.h"

typedef visum_optical_flow_options flow_options;

/* How many work planes they take. */
enum {
    VARIATIONAL_WORK = 6 + CONSTRAINT_PLANES + SYSTEM_PLANES,
    FARNEBACK_WORK = 4 + 2 * FIT_PLANES + 2 * TERM_PLANES,
    TVL1_WORK = 6 + TV_DATA_PLANES + 2 * DUAL_PLANES,
    LIGHT_WORK = 1 + 2 * LIGHT_DUAL_PLANES /* more for TV-L1, if the light may change */
};

enum { FLOW_OPTION_COUNT = 28 };
extern const visum_option visum_flow_option_table[FLOW_OPTION_COUNT];
extern const char *const visum_flow_method_names[], *const visum_flow_preset_names[];

#define METHOD_OPTIONS(type, site)                                                                 \
    {"method",                                                                                     \
     "dis is quick, and brox the most accurate; engine is NVIDIA's hardware",                      \
     VISUM_OPTION_CHOICE,                                                                          \
     offsetof(type, method),                                                                       \
     .choices = visum_flow_method_names,                                                           \
     .position = (site)},                                                                          \
        {"preset",                                                                                 \
         "for dis and the engine",                                                                 \
         VISUM_OPTION_CHOICE,                                                                      \
         offsetof(type, preset),                                                                   \
         VISUM_FLOW_MEDIUM,                                                                        \
         .choices = visum_flow_preset_names},                                                      \
        ORDER_OPTION(type)

/* Puts the method's defaults in place of VISUM_AUTO, and checks what it was given. */
visum_status visum_settle_options(flow_options *options);

pyramid_rules visum_pyramid_rules(const flow_options *settled);

/* An image that is absent is all zeros. For the engine, `a` may be, and is then the last `b`. */
typedef struct flow_pair {
    visum_image a, b, initial, flow, cost;
} flow_pair;

/* On pyramids that are built. */
void visum_find_flow(visum_call *call, const pyramids *all, const flow_pair *pair,
                     const flow_options *settled);

/* For one pair. `kept` holds the session, which is replaced if it does not fit. With neither that
 * nor an `a`, it only takes in the frame. */
void visum_engine_flow(visum_call *call, visum_kept *kept, const flow_pair *pair,
                       const flow_options *settled);

/* The flow of such a frame, with no data. */
static inline visum_image flow_shape(const visum_image *frame, const flow_options *settled)
{
    const int32_t cell =
        settled->method == VISUM_FLOW_ENGINE && !settled->upsample ? settled->grid : 1;
    return visum_dense_image(VISUM_F32, visum_div_up(frame->width, cell),
                             visum_div_up(frame->height, cell), 2, frame->batch);
}

#endif
