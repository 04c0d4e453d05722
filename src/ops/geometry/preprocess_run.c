/* preprocess as a series of other operations, which is its definition, and as one kernel. */
#include <math.h>
#include <stdlib.h>

#include "core/move.h"
#include "ops/color/yuv_host.h"
#include "ops/geometry/preprocess.h"
#include "ops/geometry/preprocess_host.h"
#include "ops/layout/fill.h"
#include "ops/layout/to_tensor_cpu.h"

extern const visum_module visum_module_preprocess1, visum_module_preprocess2,
    visum_module_preprocess3, visum_module_preprocess4, visum_module_preprocess_nv12;

static int64_t cut_edge(double place, int64_t size)
{
    return (int64_t)fmin(fmax(rint(place), 0), (double)size);
}

pixel_box visum_cut_box(const visum_matrix *boxes, int64_t index, const visum_image *src)
{
    if (!boxes->rows)
        return (pixel_box){0, 0, src->width, src->height};
    const double *box = boxes->values + 4 * index;
    const int64_t x = cut_edge(box[0], src->width), y = cut_edge(box[1], src->height);
    return (pixel_box){x, y, cut_edge(box[0] + box[2], src->width) - x,
                       cut_edge(box[1] + box[3], src->height) - y};
}

/* One image of the tensor, and a walk over them all. */
typedef struct item_walk {
    int64_t index, source, image; /* in the tensor; of the source; in that */
    visum_image src, chroma;      /* from the box's corner on */
    preprocess_item item;
} item_walk;

static visum_image part_of(const visum_image *image, int64_t index, pixel_box box)
{
    visum_image part = *image;
    part.data = visum_cu_address((uintptr_t)visum_data_at(image, box.y, box.x, 0) +
                                 (uintptr_t)(index * image->batch_stride));
    part.width = box.width;
    part.height = box.height;
    part.batch = 1;
    return part;
}

static int32_t scale_side(int64_t side, double scale)
{
    return (int32_t)fmin(fmax(rint((double)side * scale), 1), VISUM_MAX_RESIZE_SIDE);
}

static void place_item(preprocess_item *item, visum_fit fit, const visum_image *dst)
{
    const double across = (double)dst->width / item->size.width,
                 down = (double)dst->height / item->size.height;
    const double scale = fit == VISUM_FIT_CROP ? fmax(across, down) : fmin(across, down);
    item->resized = fit == VISUM_FIT_STRETCH
                        ? (visum_size){(int32_t)dst->width, (int32_t)dst->height}
                        : (visum_size){scale_side(item->size.width, scale),
                                       scale_side(item->size.height, scale)};
    item->corner = (visum_point){((int32_t)dst->width - item->resized.width) / 2,
                                 ((int32_t)dst->height - item->resized.height) / 2};
}

/* Describes the image that the walk has reached. Returns false past the last. */
static bool find_item(item_walk *walk, const preprocess_task *task)
{
    if (walk->index == task->dst->batch)
        return false;
    const visum_image *src = &task->srcs[walk->source];
    const pixel_box box = visum_cut_box(&task->options->boxes, walk->index, src);
    walk->src = part_of(src, walk->image, box);
    walk->item = (preprocess_item){walk->src.data, .row_stride = (int32_t)src->row_stride,
                                   .size = {(int32_t)box.width, (int32_t)box.height}};
    if (task->chromas) {
        const visum_image pairs = visum_as_pairs(&task->chromas[walk->source]);
        walk->item.phase = (visum_point){(int32_t)(box.x % 2), (int32_t)(box.y % 2)};
        walk->chroma = part_of(&pairs, walk->image,
                               (pixel_box){box.x / 2, box.y / 2, (box.x % 2 + box.width + 1) / 2,
                                           (box.y % 2 + box.height + 1) / 2});
        walk->item.chroma = walk->chroma.data;
        walk->item.chroma_stride = (int32_t)pairs.row_stride;
    }
    place_item(&walk->item, task->options->fit, task->dst);
    return true;
}

static void advance(const visum_call *call, item_walk *walk, const preprocess_task *task)
{
    if (task->options->boxes.rows) {
        walk->index++;
        return;
    }
    const int64_t batch = task->srcs[walk->source].batch,
                  next = visum_next_part(call, walk->image, 1, batch);
    walk->index += next - walk->image;
    walk->image = next;
    if (next == batch) {
        walk->source++;
        walk->image = 0;
    }
}

static visum_image interleaved(visum_call *call, const visum_image *image)
{
    if (visum_is_interleaved(image))
        return *image;
    const visum_image copy =
        visum_scratch_image(call, image->type, image->width, image->height, image->channels, 1);
    visum_move(call, image, &copy);
    return copy;
}

static visum_image read_pixels(visum_call *call, const preprocess_task *task, const item_walk *walk)
{
    if (!task->chromas)
        return interleaved(call, &walk->src);
    const visum_point phase = walk->item.phase;
    const visum_image luma = part_of(
        &walk->src, 0,
        (pixel_box){-phase.x, -phase.y, walk->src.width + phase.x, walk->src.height + phase.y});
    const visum_image planes[] = {interleaved(call, &luma), interleaved(call, &walk->chroma)};
    const visum_image rgb = visum_scratch_image(call, VISUM_U8, luma.width, luma.height, 3, 1);
    visum_run_within(
        call, &visum_op_def_nv12_to_rgb, planes, &rgb,
        &(visum_yuv_options){.matrix = task->options->matrix, .range = task->options->range});
    return part_of(&rgb, 0, (pixel_box){phase.x, phase.y, walk->src.width, walk->src.height});
}

static visum_to_tensor_options tensor_options(const visum_preprocess_options *options)
{
    return (visum_to_tensor_options){.dtype = options->dtype,
                                     .scale = options->scale,
                                     .mean = options->mean,
                                     .std = options->std};
}

static void run_steps(visum_call *call, const preprocess_task *task, const item_walk *walk)
{
    const visum_preprocess_options *options = task->options;
    const preprocess_item *item = &walk->item;
    const size_t mark = visum_scratch_mark(call);
    const visum_image src = read_pixels(call, task, walk),
                      dst = part_of(task->dst, walk->index,
                                    (pixel_box){0, 0, task->dst->width, task->dst->height});
    const visum_image canvas =
        visum_scratch_image(call, src.type, dst.width, dst.height, dst.channels, 1);
    const visum_image inside =
        part_of(&canvas, 0,
                (pixel_box){visum_max(item->corner.x, 0), visum_max(item->corner.y, 0),
                            visum_min(item->resized.width, dst.width),
                            visum_min(item->resized.height, dst.height)});
    const visum_image resized =
        options->order.count
            ? visum_scratch_image(call, src.type, inside.width, inside.height, src.channels, 1)
            : inside;
    if (inside.width < dst.width || inside.height < dst.height)
        visum_fill_values(call, &canvas,
                          options->value.count ? options->value.values : &(double){0},
                          visum_max(options->value.count, 1));
    visum_resize_part(
        call, &src, &resized, filter_of(options->interpolation, options->antialias), item->resized,
        (visum_point){visum_max32(-item->corner.x, 0), visum_max32(-item->corner.y, 0)});
    if (options->order.count)
        visum_run_within(call, &visum_op_def_reorder_channels, &resized, &inside,
                         &(visum_reorder_channels_options){.order = options->order});
    const visum_to_tensor_options normalising = tensor_options(options);
    visum_run_within(call, &visum_op_def_to_tensor, &canvas, &dst, &normalising);
    visum_scratch_rewind(call, mark);
}

static preprocess_args start_args(const preprocess_task *task)
{
    const visum_preprocess_options *options = task->options;
    const visum_image *dst = task->dst;
    const visum_to_tensor_options normalising = tensor_options(options);
    preprocess_args args = {NULL,
                            dst->pixel_stride,
                            dst->row_stride,
                            dst->channel_stride,
                            dst->batch_stride,
                            {(int32_t)dst->width, (int32_t)dst->height},
                            (int32_t)dst->channels,
                            dst->type == VISUM_F16,
                            filter_of(options->interpolation, options->antialias),
                            .decoding = visum_yuv_decoding(&(visum_yuv_options){
                                .matrix = options->matrix, .range = options->range})};
    for (int64_t c = 0; c < visum_min(dst->channels, 4); c++) {
        args.order |= (uint32_t)(options->order.count ? options->order.values[c] : (double)c)
                      << 4 * c;
        visum_narrow_values((uint8_t *)&args.outside + c, VISUM_U8, 1,
                            &(double){visum_for_channel(&options->value, c, 0)}, 1);
        args.maps[c] = visum_map_channel(&normalising, VISUM_U8, c);
    }
    return args;
}

static bool is_plain(const visum_image *image)
{
    return image->type == VISUM_U8 && image->channels <= 4 && visum_is_interleaved(image) &&
           llabs(image->row_stride) <= INT32_MAX;
}

/* Takes as many images as one launch can, which may be none. */
static int64_t launch_items(visum_call *call, const preprocess_task *task, item_walk *walk)
{
    static const visum_module *const modules[] = {
        &visum_module_preprocess_nv12, &visum_module_preprocess1, &visum_module_preprocess2,
        &visum_module_preprocess3, &visum_module_preprocess4};
    preprocess_args args = start_args(task);
    resize_needs needs = {0};
    int64_t count = 0;
    args.dst = part_of(task->dst, walk->index, (pixel_box){0}).data;
    for (; count < ITEMS_AT_ONCE && find_item(walk, task); advance(call, walk, task)) {
        const resize_axis x =
            make_axis(walk->item.size.width, walk->item.resized.width, args.filter);
        const resize_axis y =
            make_axis(walk->item.size.height, walk->item.resized.height, args.filter);
        if (args.channels > 4 || !is_plain(&walk->src) ||
            (task->chromas && !is_plain(&walk->chroma)) || !resizes_in_integers(VISUM_U8, &x, &y))
            break;
        visum_add_needs(&needs, &x, &y);
        args.items[count++] = walk->item;
    }
    if (count) {
        const visum_module *module = modules[task->chromas ? 0 : task->srcs->channels];
        const visum_grid grid = visum_plan_resize_tiles(
            &args.tiling, &needs, task->chromas ? 3 : (int32_t)task->srcs->channels, args.size,
            count);
        visum_launch(call, module, module->name, grid, &args);
    }
    return count;
}

void visum_run_preprocess(visum_call *call, const preprocess_task *task)
{
    for (item_walk walk = {0}; find_item(&walk, task);) {
        if (call->gpu && launch_items(call, task, &walk))
            continue;
        run_steps(call, task, &walk);
        advance(call, &walk, task);
    }
}
