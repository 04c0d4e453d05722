/* YUV frames, for drivers. */
#ifndef VISUM_OPS_COLOR_YUV_HOST_H
#define VISUM_OPS_COLOR_YUV_HOST_H

#include "ops/color/color.h"
#include "ops/color/yuv.h"

extern const char *const visum_yuv_matrix_names[], *const visum_yuv_range_names[];

/* Entries of the table of options for visum_NAME_options. */
#define YUV_OPTIONS(name)                                                                          \
    {"matrix", "of YUV: bt601 is usual for small video and for cameras, and bt709 for HD",         \
     VISUM_OPTION_CHOICE, offsetof(visum_##name##_options, matrix),                                \
     .choices = visum_yuv_matrix_names},                                                           \
    {                                                                                              \
        "range", "of YUV: limited has Y from 16 to 235", VISUM_OPTION_CHOICE,                      \
            offsetof(visum_##name##_options, range), .choices = visum_yuv_range_names              \
    }

yuv_decoding visum_yuv_decoding(const visum_yuv_options *options);

/* Between the call's first input and output, one of which is a frame in one buffer. */
void visum_convert_frame(visum_call *call, visum_color_space format,
                         const visum_yuv_options *options, bool decodes);

/* That `luma` is a Y plane, and `chroma` a plane that goes with it, of `pairs` of samples or not.
 */
visum_status visum_check_planes(const visum_image *luma, const visum_image *chroma,
                                const char *name, bool pairs);

/* A checked plane of pairs, with two channels even if it came with one. */
visum_image visum_as_pairs(const visum_image *chroma);

/* For a descriptor's `suit`. */
void visum_suit_plane(visum_image *shape, int index, bool pairs);

/* Their context is a yuv_args. A job takes rows of chroma. */
VISUM_SIMD_DECLARE_JOB(visum_decode_yuv_job)
VISUM_SIMD_DECLARE_JOB(visum_encode_yuv_job)

static inline visum_view chroma_rows(const yuv_args *args)
{
    visum_view rows = args->color;
    rows.width <<= args->row_shift;
    rows.height = (rows.height + args->row_shift) >> args->row_shift;
    return rows;
}

#endif
