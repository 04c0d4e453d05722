/* The steps, each with its arguments: functions that run at every pixel of a grid. */
#ifndef VISUM_OPS_FLOW_STEPS_H
#define VISUM_OPS_FLOW_STEPS_H

#include "ops/flow/corners.h"
#include "ops/flow/dis.h"
#include "ops/flow/farneback.h"
#include "ops/flow/interpolate.h"
#include "ops/flow/picture.h"
#include "ops/flow/tvl1.h"
#include "ops/flow/variational.h"

/* clang-format off */

/* On a GPU, each of these two lists is a module. */
#define STEPS_OF_METHODS(X)        \
    X(import, import_args)         \
    X(shrink, resample_args)       \
    X(rescale, resample_args)      \
    X(export, resample_args)       \
    X(clear, filter_args)          \
    X(gradient, filter_args)       \
    X(median, filter_args)         \
    X(pull, compare_args)          \
    X(constrain, variational_args) \
    X(weigh, variational_args)     \
    X(linearize, tvl1_args)        \
    X(fit_down, fit_args)          \
    X(fit_across, fit_args)        \
    X(densify, dis_args)

#define STEPS_OF_USES(X)           \
    X(magnitude, magnitude_args)   \
    X(paint, paint_args)           \
    X(claim, between_args)         \
    X(blend, between_args)         \
    X(sobel, corner_args)          \
    X(moments, corner_args)        \
    X(score, corner_args)          \
    X(enlist, corner_args)

/* clang-format on */

#define STEPS_EVERYWHERE(X) STEPS_OF_METHODS(X) STEPS_OF_USES(X)

/* A GPU has kernels that do many of these at once. */
#define STEPS_ON_CPU(X)                                                                            \
    X(relax, variational_args)                                                                     \
    X(primal, tvl1_args) X(dual, tvl1_args) X(lit_primal, tvl1_args) X(lit_dual, tvl1_args)

#define STEPS_OF_REFERENCE(X)                                                                      \
    X(terms, farneback_args) X(sum_across, farneback_args) X(solve, farneback_args)

#define STEP_NUMBER(name, args_type) STEP_##name,
typedef enum flow_step {
    STEPS_EVERYWHERE(STEP_NUMBER) STEPS_ON_CPU(STEP_NUMBER) STEPS_OF_REFERENCE(STEP_NUMBER)
} flow_step;

#endif
