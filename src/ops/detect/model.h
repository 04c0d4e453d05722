/* A cascade, as its file gives it. */
#ifndef VISUM_OPS_DETECT_MODEL_H
#define VISUM_OPS_DETECT_MODEL_H

#include <stdbool.h>

#include <visum/detect.h>

enum { MAX_STAGES = 1000, MAX_NODES = 100000, MAX_TREE_NODES = 255, MAX_CASCADE_BYTES = 64 << 20 };

typedef struct feature_rect {
    int32_t x, y, width, height;
    float weight;
} feature_rect;

/* Index 0 is the left side. */
typedef struct model_node {
    feature_rect rects[3]; /* those that are absent are zeros; for LBP, the first of nine cells */
    bool is_tilted;
    float threshold;    /* Haar goes left below it */
    uint32_t subset[8]; /* and LBP if its code's bit is set */
    int32_t steps[2];   /* to a later node of the tree, or 0 for a leaf */
    float leaves[2];
} model_node;

typedef struct model_stage {
    int32_t first_tree, trees;
    float threshold; /* a window fails below it */
} model_stage;

/* Its arrays are from malloc(). */
typedef struct cascade_model {
    visum_size window;
    bool is_lbp;
    int32_t stage_count, tree_count, node_count;
    model_stage *stages;
    int32_t *roots; /* each tree's first node, and then the count of nodes */
    model_node *nodes;
} cascade_model;

void visum_free_model(cascade_model *model);

/* It takes the model even if it fails. `path` is copied, and may be NULL. */
visum_status visum_cascade_from_model(visum_cascade **cascade, cascade_model *model,
                                      const char *path);

/* From XML, which it may change. Free the model even after a failure. */
visum_status visum_parse_cascade(cascade_model *model, char *text, size_t size, const char *name);

#endif
