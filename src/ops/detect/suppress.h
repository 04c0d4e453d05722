/* Non-maximum suppression. Shared by C and CUDA. */
#ifndef VISUM_OPS_DETECT_SUPPRESS_H
#define VISUM_OPS_DETECT_SUPPRESS_H

#include "ops/detect/boxes.h"
#include "ops/detect/sort.h"

typedef struct __attribute__((aligned(16))) candidate {
    float left, top, right, bottom;
    float area; /* 0 once it is suppressed */
    uint32_t row;
    int64_t label;
} candidate;

/* A GPU settles a chunk of the candidates at a time. */
enum { SUPPRESS_CHUNK = 1024 };

typedef struct suppress_task {
    box_list boxes;
    visum_view scores, labels; /* those may have no data */
    visum_type score_type, label_type;
    double min_score;
    float threshold;
    int32_t chunk;
    key_lists lists;
    uint32_t *kept;        /* for each image a count; and after those, of the last chunk */
    candidate *candidates; /* in the sorted order */
    uint32_t *rivals;      /* for each run of 32 in the chunk, a word for each box of the chunk */
    visum_view indices, count;
} suppress_task;

VISUM_INLINE int32_t runs_in_chunk(const suppress_task *task)
{
    return (visum_min32(task->lists.capacity, SUPPRESS_CHUNK) + 31) / 32;
}

VISUM_INLINE int32_t boxes_to_compare(const suppress_task *task)
{
    return task->chunk ? task->lists.capacity - task->chunk * SUPPRESS_CHUNK
                       : 32 * runs_in_chunk(task);
}

VISUM_INLINE candidate read_candidate(const suppress_task *task, int64_t image, uint32_t row)
{
    float numbers[4];
    VISUM_UNROLL
    for (int i = 0; i < 4; i++)
        numbers[i] = (float)read_box_number(&task->boxes, image, row, i);
    candidate box = {numbers[0], numbers[1], numbers[2], numbers[3], 0, row, 0};
    if (!task->boxes.has_corners) {
        box.right += box.left;
        box.bottom += box.top;
    }
    const float area = (box.right - box.left) * (box.bottom - box.top);
    box.area = box.right > box.left && area > 0 && visum_is_finite(area) ? area : 0;
    if (task->labels.data) {
        const uint8_t *labels = visum_row(&task->labels, image, 0);
        box.label = task->label_type == VISUM_S32 ? ((const int32_t *)labels)[row]
                                                  : ((const int64_t *)labels)[row];
    }
    return box;
}

/* Returns false if the box takes no part. Better scores have lesser keys. */
VISUM_INLINE bool find_score_key(sort_key *key, const suppress_task *task, int64_t image,
                                 uint32_t row)
{
    const uint8_t *scores = visum_row(&task->scores, image, 0);
    const double score = task->score_type == VISUM_F32 ? ((const float *)scores)[row]
                                                       : ((const double *)scores)[row];
    const uint64_t bits = score == 0 ? 0 : visum_double_bits(score);
    key->high = bits >> 63 ? bits : bits ^ INT64_MAX;
    key->low = row;
    return score >= task->min_score && read_candidate(task, image, row).area > 0;
}

VISUM_INLINE float lesser(float a, float b)
{
    return a < b ? a : b;
}

VISUM_INLINE bool suppresses(const candidate *kept, const candidate *box, float threshold)
{
    const float across = lesser(kept->right, box->right) + lesser(-kept->left, -box->left),
                down = lesser(kept->bottom, box->bottom) + lesser(-kept->top, -box->top);
    return across > 0 && down > 0 && kept->label == box->label &&
           across * down / (kept->area + box->area - across * down) > threshold;
}

VISUM_INLINE void write_index(const suppress_task *task, int64_t image, int64_t place, int64_t row)
{
    if (place < task->indices.width)
        ((int64_t *)visum_row(&task->indices, image, 0))[place] = row;
}

#endif
