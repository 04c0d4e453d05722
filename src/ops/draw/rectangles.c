/* draw_rectangles. */
#include "ops/draw/rectangles.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <visum/draw.h>

#include "core/move.h"
#include "ops/detect/boxes_host.h"
#include "ops/layout/fill.h"

extern const visum_module visum_module_rectangles;

enum { MAX_THICKNESS = 1 << 16, BAND_ROWS = 256 };

static bool has_alpha(int64_t channels)
{
    return channels == 2 || channels == 4;
}

static double channel_value(const visum_list *color, const visum_image *image, int64_t c)
{
    const double white = image->type == VISUM_F32 || image->type == VISUM_F64 ||
                                 image->type == VISUM_F16 || image->type == VISUM_BF16
                             ? 1
                             : INFINITY;
    if (color->count < image->channels && has_alpha(image->channels) && c == image->channels - 1)
        return white;
    return visum_for_channel(color, c, image->channels < 3 || c == 1 ? white : 0);
}

/* Also copies the source. */
static draw_args start_drawing(visum_call *call)
{
    const visum_draw_rectangles_options *options = call->options;
    const visum_image *dst = &call->out[0];
    draw_args args = {visum_view_of(dst), box_list_of(&call->in[1], options->format),
                      options->thickness, (int32_t)dst->channels, visum_element_size(dst->type)};
    for (int64_t c = 0; c < dst->channels; c++)
        visum_narrow_values((uint8_t *)&args.color[c], dst->type, 1,
                            &(double){channel_value(&options->color, dst, c)}, 1);
    if (call->in[0].data != dst->data)
        visum_move(call, &call->in[0], dst);
    return args;
}

static bool lies_in(whole_box box, int64_t x, int64_t y, int32_t margin)
{
    return x >= box.x - margin && x < box.x + box.width + margin && y >= box.y - margin &&
           y < box.y + box.height + margin;
}

static void draw_reference(visum_call *call)
{
    const draw_args args = start_drawing(call);
    const visum_image *dst = &call->out[0];
    const int32_t line = args.thickness, outside = visum_max32(line, 0) / 2;
    for (int64_t n = 0; n < dst->batch && visum_call_live(call); n++)
        for (int64_t i = 0; i < args.boxes.view.height; i++) {
            const whole_box box = read_whole_box(&args.boxes, n, i);
            for (int64_t at = 0; is_a_box(box) && at < dst->width * dst->height; at++) {
                const int64_t x = at % dst->width, y = at / dst->width;
                if (!lies_in(box, x, y, outside) ||
                    (line > 0 && lies_in(box, x, y, outside - line)))
                    continue;
                for (int64_t c = 0; c < dst->channels; c++)
                    visum_store_bits(visum_element_at(dst, n, y, x, c), args.element_size,
                                     args.color[c]);
            }
        }
}

/* One pixel is written, and then doubled. */
static void paint(const draw_args *args, uint8_t *row, int64_t left, int64_t right)
{
    const int64_t size = args->element_size, pixel_bytes = args->channels * size,
                  bytes = (right - left) * pixel_bytes;
    uint8_t *to = row + left * pixel_bytes;
    for (int64_t c = 0; c < args->channels && bytes > 0; c++)
        visum_store_bits(to + c * size, (int)size, args->color[c]);
    for (int64_t done = pixel_bytes; done < bytes; done *= 2)
        memcpy(to + done, to, (size_t)visum_min(done, bytes - done));
}

static void draw_band(const void *context, int64_t index, int worker)
{
    const draw_args *args = context;
    const int64_t bands = visum_div_up(args->dst.height, BAND_ROWS), image = index / bands,
                  top = index % bands * BAND_ROWS,
                  end = visum_min(top + BAND_ROWS, args->dst.height);
    (void)worker;
    for (int64_t i = 0; i < args->boxes.view.height; i++) {
        const whole_box outline = outline_of(args, image, i);
        for (int64_t y = visum_max(top, outline.y); y < end && covers_row(outline, y); y++) {
            const outline_row cut = cut_outline(args, outline, y);
            paint(args, visum_row(&args->dst, image, y), cut.left, cut.gap);
            paint(args, visum_row(&args->dst, image, y), cut.gap_end, cut.right);
        }
    }
}

static void draw(visum_call *call)
{
    const draw_args args = start_drawing(call);
    if (call->gpu)
        visum_launch(call, &visum_module_rectangles, "rectangles",
                     (visum_grid){visum_div_up(args.dst.height * args.dst.batch, DRAW_THREADS / 32),
                                  DRAW_THREADS, sizeof args.color},
                     &args);
    else
        visum_parallel(call, visum_div_up(args.dst.height, BAND_ROWS) * args.dst.batch, draw_band,
                       &args);
}

static visum_status check_drawing(const visum_image *const *inputs, const void *given)
{
    const visum_draw_rectangles_options *options = given;
    const visum_image *src = inputs[0], *boxes = inputs[1];
    VISUM_TRY(visum_check_boxes(boxes));
    if (boxes->batch != 1 && boxes->batch != src->batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "boxes has %" PRId64 " lists for %" PRId64
                          " images; give one, or one for each",
                          boxes->batch, src->batch);
    if (!options->thickness)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT,
                          "thickness is 0; it must be 1 or more, or -1 to fill");
    if (src->channels == 4 && options->color.count == 3)
        return VISUM_OK;
    return visum_check_channel_list(&options->color, "color", src->channels);
}

static const visum_option draw_rectangles_options[] = {
    {"thickness", "of the lines; -1 fills the boxes", VISUM_OPTION_INT,
     offsetof(visum_draw_rectangles_options, thickness), 1, VISUM_FILLED, MAX_THICKNESS,
     .position = 2},
    {"color", "one value, or one for each channel; by default green, or white in a gray image",
     VISUM_OPTION_LIST, offsetof(visum_draw_rectangles_options, color), 0, -DBL_MAX, DBL_MAX,
     .position = 1},
    FORMAT_OPTION(draw_rectangles),
};

static const visum_bench_case draw_rectangles_bench[] = {
    {"100 boxes on a copy", VISUM_U8, 1920, 1080, 3, 1, .options = "format=xywh", .cpu_target = 1},
    {0},
};

const visum_op_def visum_op_def_draw_rectangles = {
    .info = {VISUM_OP_INFO(draw_rectangles, 2, 1), .summary = "Draws boxes on an image",
             .details = "They are clipped to it. To draw in place, make the image its own output."},
    .inputs = {{"src", "the image", .types = VISUM_TYPES_ALL, .max_channels = DRAW_MAX_CHANNELS},
               BOXES_INPUT},
    .outputs = {{"dst", "the image with the boxes"}},
    .options = draw_rectangles_options,
    .flags = VISUM_OP_IN_PLACE | VISUM_OP_SCALAR,
    .check = check_drawing,
    .reference = draw_reference,
    .cpu = draw,
    .gpu = draw,
    .trials = (const char *const[]){"thickness=-1|1", "thickness=2..9 color=-9..300", NULL},
    .bench = draw_rectangles_bench,
};

VISUM_DEFINE_INIT(draw_rectangles)

visum_status visum_draw_rectangles(visum_stream *stream, const visum_image *src,
                                   const visum_image *boxes, const visum_image *dst,
                                   const visum_draw_rectangles_options *options)
{
    return visum_op_run(&visum_op_def_draw_rectangles.info, stream,
                        (const visum_image *[]){src, boxes}, &dst, options);
}
