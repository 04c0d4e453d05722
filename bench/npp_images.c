/* NPP's colour conversions, geometry and filters. Its filters know only a replicated border, and it
 * rounds in its own way, so few of its results are visum's. */
#include <dlfcn.h>

#include "npp.h"

enum { NPP_REPLICATE = 2, NPP_SOBEL = 0, NPP_NORM_L1 = 1 };

typedef struct npp_point {
    int x, y;
} npp_point;

typedef struct npp_rect {
    int x, y, width, height;
} npp_rect;

/* How each of its filters' parameters start, and the arguments for them. */
#define BORDERED void *, int, npp_size, npp_point, void *, int, npp_size
#define BORDERED_IMAGES(run, slot)                                                                 \
    (slot)->inputs->data, step_of((slot)->inputs), (run)->size, (npp_point){0, 0},                 \
        (slot)->outputs->data, step_of((slot)->outputs), size_of((slot)->outputs)

static int step_of(const visum_image *image)
{
    return (int)image->row_stride;
}

static npp_size size_of(const visum_image *image)
{
    return (npp_size){(int)image->width, (int)image->height};
}

static npp_rect whole(const visum_image *image)
{
    return (npp_rect){0, 0, (int)image->width, (int)image->height};
}

static const void *options_of(const npp_run *run)
{
    return &run->ring->work->options.options;
}

/* `values` may be NULL. */
static void make_buffer(npp_run *run, visum_type type, int64_t count, const double *values)
{
    require(visum_image_alloc(&run->buffer, visum_stream_allocator(run->ring->stream), type, 1, 1,
                              count + !values, 1));
    if (values)
        require(visum_fill(run->ring->stream, &run->buffer, values, count));
}

static bool prepare_convert_color(npp_run *run, void *library)
{
    const visum_color_space target = ((const visum_convert_color_options *)options_of(run))->target;
    run->function = target == VISUM_COLOR_GRAY
                        ? find_function(run, library, "nppiRGBToGray", "C3C1R")
                    : target == VISUM_COLOR_LAB ? find_function(run, library, "nppiBGRToLab", "C3R")
                    : target == VISUM_COLOR_HSV ? find_function(run, library, "nppiRGBToHSV", "C3R")
                                                : NULL;
    return run->function;
}

static int call_convert_color(const npp_run *run, const operands *slot)
{
    typedef int function(void *, int, void *, int, npp_size, npp_context);
    return ((function *)run->function)(slot->inputs->data, step_of(slot->inputs),
                                       slot->outputs->data, step_of(slot->outputs), run->size,
                                       run->context);
}

static bool prepare_nv12(npp_run *run, void *library)
{
    run->function = find_function(run, library, "nppiNV12ToRGB", "P2C3R");
    return run->function &&
           run->ring->slots->inputs[0].row_stride == run->ring->slots->inputs[1].row_stride;
}

static int call_nv12(const npp_run *run, const operands *slot)
{
    typedef int function(void **, int, void *, int, npp_size, npp_context);
    void *planes[] = {slot->inputs[0].data, slot->inputs[1].data};
    return ((function *)run->function)(planes, step_of(slot->inputs), slot->outputs->data,
                                       step_of(slot->outputs), run->size, run->context);
}

static int interpolation_code(visum_interpolation interpolation)
{
    static const int codes[] = {
        [VISUM_NEAREST] = 1, [VISUM_LINEAR] = 2,   [VISUM_CUBIC] = 4,
        [VISUM_AREA] = 8,    [VISUM_LANCZOS] = 16, [VISUM_NEAREST_EXACT] = 1};
    return codes[interpolation];
}

static bool prepare_resize(npp_run *run, void *library)
{
    return find_for_channels(run, library, "nppiResize");
}

static int call_resize(const npp_run *run, const operands *slot)
{
    typedef int function(void *, int, npp_size, npp_rect, void *, int, npp_size, npp_rect, int,
                         npp_context);
    const visum_image *src = slot->inputs, *dst = slot->outputs;
    return ((function *)run->function)(
        src->data, step_of(src), run->size, whole(src), dst->data, step_of(dst), size_of(dst),
        whole(dst),
        interpolation_code(((const visum_resize_options *)options_of(run))->interpolation),
        run->context);
}

static bool prepare_warp(npp_run *run, void *library)
{
    return find_for_channels(run, library,
                             run->ring->work->op == &visum_op_def_warp_affine
                                 ? "nppiWarpAffine"
                                 : "nppiWarpPerspective");
}

static int call_warp(const npp_run *run, const operands *slot)
{
    typedef int function(void *, npp_size, int, npp_rect, void *, int, npp_rect, const double *,
                         int, npp_context);
    const visum_warp_options *options = options_of(run);
    const visum_image *src = slot->inputs, *dst = slot->outputs;
    return ((function *)run->function)(src->data, run->size, step_of(src), whole(src), dst->data,
                                       step_of(dst), whole(dst), options->matrix.values,
                                       interpolation_code(options->interpolation), run->context);
}

static bool prepare_remap(npp_run *run, void *library)
{
    return find_for_channels(run, library, "nppiRemap");
}

static int call_remap(const npp_run *run, const operands *slot)
{
    typedef int function(void *, npp_size, int, npp_rect, void *, int, void *, int, void *, int,
                         npp_size, int, npp_context);
    const visum_image *in = slot->inputs, *dst = slot->outputs;
    return ((function *)run->function)(
        in->data, run->size, step_of(in), whole(in), in[1].data, step_of(&in[1]), in[2].data,
        step_of(&in[2]), dst->data, step_of(dst), size_of(dst),
        interpolation_code(((const visum_remap_options *)options_of(run))->interpolation),
        run->context);
}

static bool prepare_pyr_down(npp_run *run, void *library)
{
    make_buffer(run, VISUM_F32, 5, (const double[]){0.0625, 0.25, 0.375, 0.25, 0.0625});
    return find_for_channels(run, library, "nppiFilterGaussPyramidLayerDownBorder");
}

static int call_pyr_down(const npp_run *run, const operands *slot)
{
    typedef int function(BORDERED, float, int, void *, int, npp_context);
    return ((function *)run->function)(BORDERED_IMAGES(run, slot), 2, 5, run->buffer.data,
                                       NPP_REPLICATE, run->context);
}

/* For an odd side from 3 to 15. */
static int mask_code(int side)
{
    return side <= 5 ? 199 + side / 2 : 100 * (side / 2 + 1);
}

static bool prepare_gaussian_blur(npp_run *run, void *library)
{
    return find_for_channels(run, library, "nppiFilterGaussBorder");
}

static int call_gaussian_blur(const npp_run *run, const operands *slot)
{
    typedef int function(BORDERED, int, int, npp_context);
    return ((function *)run->function)(
        BORDERED_IMAGES(run, slot),
        mask_code(((const visum_gaussian_blur_options *)options_of(run))->window.width),
        NPP_REPLICATE, run->context);
}

static bool prepare_box_blur(npp_run *run, void *library)
{
    return find_for_channels(run, library, "nppiFilterBoxBorder");
}

static int call_box_blur(const npp_run *run, const operands *slot)
{
    typedef int function(BORDERED, npp_size, npp_point, int, npp_context);
    const int side = ((const visum_box_blur_options *)options_of(run))->window.width;
    return ((function *)run->function)(BORDERED_IMAGES(run, slot), (npp_size){side, side},
                                       (npp_point){side / 2, side / 2}, NPP_REPLICATE,
                                       run->context);
}

static bool prepare_sobel(npp_run *run, void *library)
{
    *(void **)&run->function = dlsym(library, "nppiFilterSobelVertBorder_8u16s_C1R_Ctx");
    return run->function && run->ring->work->spec.type == VISUM_U8 &&
           run->ring->work->spec.channels == 1;
}

static int call_sobel(const npp_run *run, const operands *slot)
{
    typedef int function(BORDERED, int, int, npp_context);
    return ((function *)run->function)(BORDERED_IMAGES(run, slot), mask_code(3), NPP_REPLICATE,
                                       run->context);
}

static bool prepare_erode(npp_run *run, void *library)
{
    const int64_t side = ((const visum_morphology_options *)options_of(run))->window.width;
    make_buffer(run, VISUM_U8, side * side, NULL);
    require(visum_fill(run->ring->stream, &run->buffer, &(double){1}, 1));
    return find_for_channels(run, library, "nppiErodeBorder");
}

static int call_erode(const npp_run *run, const operands *slot)
{
    typedef int function(BORDERED, void *, npp_size, npp_point, int, npp_context);
    const int side = ((const visum_morphology_options *)options_of(run))->window.width;
    return ((function *)run->function)(BORDERED_IMAGES(run, slot), run->buffer.data,
                                       (npp_size){side, side}, (npp_point){side / 2, side / 2},
                                       NPP_REPLICATE, run->context);
}

/* This one knows no border at all, so it leaves out the edges. */
static bool prepare_median_blur(npp_run *run, void *library)
{
    typedef int sizer(npp_size, npp_size, uint32_t *, npp_context);
    const int side = ((const visum_median_blur_options *)options_of(run))->window;
    const npp_function find_size =
        find_function(run, library, "nppiFilterMedianGetBufferSize", "C1R");
    uint32_t size = 0;
    run->size = (npp_size){run->size.width - side + 1, run->size.height - side + 1};
    if (run->ring->work->spec.channels != 1 || !find_size ||
        ((sizer *)find_size)(run->size, (npp_size){side, side}, &size, run->context) < 0)
        return false;
    make_buffer(run, VISUM_U8, size, NULL);
    return find_for_channels(run, library, "nppiFilterMedian");
}

static int call_median_blur(const npp_run *run, const operands *slot)
{
    typedef int function(void *, int, void *, int, npp_size, npp_size, npp_point, void *,
                         npp_context);
    const int side = ((const visum_median_blur_options *)options_of(run))->window;
    return ((function *)run->function)(
        visum_element_at(slot->inputs, 0, side / 2, side / 2, 0), step_of(slot->inputs),
        slot->outputs->data, step_of(slot->outputs), run->size, (npp_size){side, side},
        (npp_point){side / 2, side / 2}, run->buffer.data, run->context);
}

static bool prepare_bilateral(npp_run *run, void *library)
{
    return find_for_channels(run, library, "nppiFilterBilateralGaussBorder");
}

static int call_bilateral(const npp_run *run, const operands *slot)
{
    typedef int function(BORDERED, int, int, float, float, int, npp_context);
    const visum_bilateral_options *options = options_of(run);
    return ((function *)run->function)(BORDERED_IMAGES(run, slot), options->diameter / 2, 1,
                                       (float)(options->sigma_color * options->sigma_color),
                                       (float)(options->sigma_space * options->sigma_space),
                                       NPP_REPLICATE, run->context);
}

static bool prepare_canny(npp_run *run, void *library)
{
    int (*find_size)(npp_size, int *) = NULL, size = 0;
    *(void **)&find_size = dlsym(library, "nppiFilterCannyBorderGetBufferSize");
    if (run->ring->work->spec.channels != 1 || !find_size || find_size(run->size, &size) < 0)
        return false;
    make_buffer(run, VISUM_U8, size, NULL);
    return find_for_channels(run, library, "nppiFilterCannyBorder");
}

static int call_canny(const npp_run *run, const operands *slot)
{
    typedef int function(BORDERED, int, int, int16_t, int16_t, int, int, void *, npp_context);
    const visum_canny_options *options = options_of(run);
    return ((function *)run->function)(BORDERED_IMAGES(run, slot), NPP_SOBEL, mask_code(3),
                                       (int16_t)options->low, (int16_t)options->high, NPP_NORM_L1,
                                       NPP_REPLICATE, run->buffer.data, run->context);
}

const npp_peer npp_image_peers[] = {
    {"convert_color", "nppicc", prepare_convert_color, call_convert_color},
    {"nv12_to_rgb", "nppicc", prepare_nv12, call_nv12},
    {"resize", "nppig", prepare_resize, call_resize},
    {"warp_affine", "nppig", prepare_warp, call_warp},
    {"warp_perspective", "nppig", prepare_warp, call_warp},
    {"remap", "nppig", prepare_remap, call_remap},
    {"pyr_down", "nppif", prepare_pyr_down, call_pyr_down},
    {"gaussian_blur", "nppif", prepare_gaussian_blur, call_gaussian_blur},
    {"box_blur", "nppif", prepare_box_blur, call_box_blur},
    {"sobel", "nppif", prepare_sobel, call_sobel},
    {"erode", "nppim", prepare_erode, call_erode},
    {"median_blur", "nppif", prepare_median_blur, call_median_blur},
    {"bilateral", "nppif", prepare_bilateral, call_bilateral},
    {"canny", "nppif", prepare_canny, call_canny},
    {0},
};
