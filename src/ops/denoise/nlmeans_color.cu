/* The conversions around colour non-local means. A thread has one pixel. */
#include "cuda/device.h"
#include "ops/denoise/nlmeans_color.h"

VISUM_INLINE void convert(const lab_conversion *conversion, bool to_lab)
{
    const visum_view *size = &conversion->color;
    const int64_t line = visum_global_thread() / size->width, image = line / size->height;
    const int64_t x = visum_global_thread() - line * size->width, y = line - image * size->height;
    if (image < size->batch && to_lab)
        lab_from_color(conversion, image, y, x);
    else if (image < size->batch)
        lab_to_color(conversion, image, y, x);
}

VISUM_KERNEL(nlmeans_to_lab, lab_conversion, LAB_THREADS, 1)
{
    convert(&args, true);
}

VISUM_KERNEL(nlmeans_from_lab, lab_conversion, LAB_THREADS, 1)
{
    convert(&args, false);
}
