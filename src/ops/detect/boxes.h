/* Lists of boxes. Shared by C and CUDA. */
#ifndef VISUM_OPS_DETECT_BOXES_H
#define VISUM_OPS_DETECT_BOXES_H

#include "core/element.h"

typedef struct __attribute__((aligned(16))) whole_box {
    int32_t x, y, width, height;
} whole_box;

typedef struct box_list {
    visum_view view;
    visum_type type;
    int32_t has_corners; /* right and bottom, in place of width and height */
} box_list;

/* Whole numbers are cut to this, so that sums of a few still fit. A box with NaN is no box. */
enum { BOX_FAR = 1 << 28 };

VISUM_INLINE double read_box_number(const box_list *list, int64_t image, int64_t row, int index)
{
    const uint8_t *numbers = visum_row(&list->view, image, row);
    return list->type == VISUM_S32   ? ((const int32_t *)numbers)[index]
           : list->type == VISUM_F32 ? ((const float *)numbers)[index]
           : list->type == VISUM_S64 ? (double)((const int64_t *)numbers)[index]
                                     : ((const double *)numbers)[index];
}

VISUM_INLINE whole_box read_whole_box(const box_list *list, int64_t image, int64_t row)
{
    int32_t whole[4];
    bool has_nan = false;
    VISUM_UNROLL
    for (int i = 0; i < 4; i++) {
        const double number = read_box_number(list, image, row, i);
        has_nan |= number != number; /* NOLINT(misc-redundant-expression) */
        whole[i] = number > -BOX_FAR ? (number < BOX_FAR ? (int32_t)visum_rint(number) : BOX_FAR)
                                     : -BOX_FAR;
    }
    const whole_box box = {whole[0], whole[1],
                           has_nan ? 0 : whole[2] - (list->has_corners ? whole[0] : 0),
                           whole[3] - (list->has_corners ? whole[1] : 0)};
    return box;
}

VISUM_INLINE bool is_a_box(whole_box box)
{
    return box.width > 0 && box.height > 0;
}

#endif
