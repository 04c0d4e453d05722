#include "core/move.h"

#include <string.h>

#include "core/repack.h"
#include "core/transposition.h"

visum_cut visum_cut_image(const visum_image *image, int64_t bytes)
{
    const int64_t sizes[] = {image->channels, image->width, image->height, image->batch};
    int64_t room = bytes / visum_element_size(image->type);
    visum_cut cut = {.count = 1};
    for (int i = 0; i < 4; i++) {
        cut.piece[i] = visum_clamp(room, 1, sizes[i]);
        cut.count *= visum_div_up(sizes[i], cut.piece[i]);
        room /= sizes[i];
    }
    return cut;
}

visum_image visum_piece(const visum_image *image, const visum_cut *cut, int64_t index)
{
    visum_image piece = *image;
    int64_t *const sizes[] = {&piece.channels, &piece.width, &piece.height, &piece.batch};
    int64_t first[4];
    for (int i = 0; i < 4; i++) {
        const int64_t count = visum_div_up(*sizes[i], cut->piece[i]);
        first[i] = index % count * cut->piece[i];
        *sizes[i] = visum_min(cut->piece[i], *sizes[i] - first[i]);
        index /= count;
    }
    piece.data = visum_element_at(image, first[3], first[2], first[1], first[0]);
    return piece;
}

static bool images_are_contiguous(const visum_image *image)
{
    return image->height == 1 || image->batch_stride == image->height * image->row_stride;
}

static void stack_images(visum_image *image)
{
    if (image->height == 1)
        image->row_stride = image->batch_stride;
    image->height *= image->batch;
    image->batch = 1;
}

void visum_join_views(visum_image *a, visum_image *b)
{
    for (int pass = 0; pass < 2; pass++) {
        if (visum_rows_are_contiguous(a) && visum_rows_are_contiguous(b)) {
            visum_join_rows(a);
            visum_join_rows(b);
            a->pixel_stride = b->pixel_stride = visum_pixel_bytes(a);
        }
        if (a->batch > 1 && images_are_contiguous(a) && images_are_contiguous(b)) {
            stack_images(a);
            stack_images(b);
        }
    }
}

VISUM_INLINE void move_strided(const uint8_t *src, int64_t src_stride, uint8_t *dst,
                               int64_t dst_stride, int64_t count, size_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(dst + i * dst_stride, src + i * src_stride, size);
}

static void move_channel(const visum_image *src, const visum_image *dst, int64_t n, int64_t y,
                         int64_t c)
{
    const uint8_t *from = visum_element_at(src, n, y, 0, c);
    uint8_t *to = visum_element_at(dst, n, y, 0, c);
    switch (visum_element_size(src->type)) {
    case 1: move_strided(from, src->pixel_stride, to, dst->pixel_stride, src->width, 1); break;
    case 2: move_strided(from, src->pixel_stride, to, dst->pixel_stride, src->width, 2); break;
    case 4: move_strided(from, src->pixel_stride, to, dst->pixel_stride, src->width, 4); break;
    default: move_strided(from, src->pixel_stride, to, dst->pixel_stride, src->width, 8); break;
    }
}

typedef struct host_move {
    visum_image src, dst;
    visum_cut cut;
} host_move;

static void move_piece(const void *context, int64_t index, int worker)
{
    (void)worker;
    const host_move *move = context;
    const visum_image src = visum_piece(&move->src, &move->cut, index);
    const visum_image dst = visum_piece(&move->dst, &move->cut, index);
    const bool by_rows = visum_is_interleaved(&src) && visum_is_interleaved(&dst);
    for (int64_t n = 0; n < src.batch; n++) {
        for (int64_t y = 0; y < src.height; y++) {
            if (by_rows)
                memcpy(visum_element_at(&dst, n, y, 0, 0), visum_element_at(&src, n, y, 0, 0),
                       (size_t)visum_row_bytes(&src));
            for (int64_t c = 0; !by_rows && c < src.channels; c++)
                move_channel(&src, &dst, n, y, c);
        }
    }
}

static void move_by_pieces(visum_call *call, const visum_image *src, const visum_image *dst)
{
    host_move move = {.src = *src, .dst = *dst};
    if (visum_is_interleaved(src) && visum_is_interleaved(dst))
        visum_join_views(&move.src, &move.dst);
    move.cut = visum_cut_image(&move.src, MOVE_JOB_BYTES);
    visum_parallel(call, move.cut.count, move_piece, &move);
}

static visum_grid grid_for(int64_t items)
{
    return (visum_grid){visum_div_up(items, (int64_t)MOVE_THREADS * MOVE_ITEMS_PER_THREAD),
                        MOVE_THREADS, 0};
}

static chunked_rows chunk_rows(const visum_image *image)
{
    chunked_rows rows = {.view = visum_view_of(image)};
    rows.view.width = visum_row_bytes(image);
    const int64_t skew = visum_rows_are_aligned(&rows.view, 16) ? 0 : 15;
    rows.chunks_per_row = visum_div_up(rows.view.width + skew, 16);
    rows.chunks = rows.chunks_per_row * image->height * image->batch;
    return rows;
}

static strided_elements elements_of(const visum_image *image)
{
    return (strided_elements){
        image->data,
        {image->channel_stride, image->pixel_stride, image->row_stride, image->batch_stride}};
}

static move_elements_args plan_elements(const visum_image *src, const visum_image *dst)
{
    return (move_elements_args){elements_of(src),
                                elements_of(dst),
                                {dst->channels, dst->width, dst->height, dst->batch},
                                dst->channels * dst->width * dst->height * dst->batch,
                                visum_element_size(dst->type)};
}

static void move_by_kernel(visum_call *call, const visum_image *src, const visum_image *dst)
{
    if (visum_is_interleaved(src) && visum_is_interleaved(dst)) {
        visum_image from = *src, to = *dst;
        visum_join_views(&from, &to);
        const move_rows_args args = {visum_view_of(&from), chunk_rows(&to)};
        visum_launch(call, &visum_module_move, "move_rows", grid_for(args.dst.chunks), &args);
    } else {
        const move_elements_args args = plan_elements(src, dst);
        visum_launch(call, &visum_module_move, "move_elements", grid_for(args.count), &args);
    }
}

static bool is_planar(const visum_image *image)
{
    return image->channels > 1 && llabs(image->pixel_stride) == visum_element_size(image->type) &&
           (image->batch == 1 || image->batch_stride == image->channels * image->channel_stride);
}

static void stack_planes(visum_image *image)
{
    image->batch *= image->channels;
    image->batch_stride = image->channel_stride;
    image->channels = 1;
}

/* The same change to both views leaves the copy as it is. These make the destination's rows ascend
 * through memory, and so leave the fast paths fewer cases to know. */
static void straighten(visum_image *src, visum_image *dst)
{
    if (dst->height > 1 && (dst->width == 1 || llabs(dst->row_stride) < llabs(dst->pixel_stride))) {
        *src = visum_transposed(src);
        *dst = visum_transposed(dst);
    }
    if (dst->pixel_stride < 0) {
        *src = visum_mirrored(src);
        *dst = visum_mirrored(dst);
    }
    if (is_planar(src) && is_planar(dst)) {
        stack_planes(src);
        stack_planes(dst);
    }
}

static void move_on(visum_call *call, bool gpu, const visum_image *given_src,
                    const visum_image *given_dst)
{
    if (!visum_call_live(call))
        return;
    visum_image src = *given_src, dst = *given_dst;
    if (!visum_is_interleaved(&src) || !visum_is_interleaved(&dst))
        straighten(&src, &dst);
    if ((!visum_is_interleaved(&src) || !visum_is_interleaved(&dst)) &&
        (visum_repack(call, gpu, &(repack_request){&src, &dst, 1, 1, .step = 1}) ||
         visum_move_transposed(call, gpu, &src, &dst)))
        return;
    (gpu ? move_by_kernel : move_by_pieces)(call, &src, &dst);
}

void visum_move(visum_call *call, const visum_image *src, const visum_image *dst)
{
    move_on(call, call->gpu, src, dst);
}

void visum_move_on_host(visum_call *call, const visum_image *src, const visum_image *dst)
{
    move_on(call, false, src, dst);
}

typedef struct host_fill {
    visum_image dst;
    visum_cut cut;
    const uint8_t *pixel;
} host_fill;

/* Doubles the filled part of the row until that is a few pages, and repeats it from the cache. */
static void fill_row(uint8_t *row, int64_t size, const uint8_t *pixel, int64_t pixel_bytes)
{
    memcpy(row, pixel, (size_t)pixel_bytes);
    for (int64_t done = pixel_bytes, step = done; done < size;) {
        memcpy(row + done, row, (size_t)visum_min(step, size - done));
        done += step;
        step = step < 4096 ? done : step;
    }
}

static void fill_piece(const void *context, int64_t index, int worker)
{
    (void)worker;
    const host_fill *fill = context;
    const visum_image dst = visum_piece(&fill->dst, &fill->cut, index);
    const visum_image pixel = {.data = (void *)fill->pixel,
                               .type = dst.type,
                               .width = dst.width,
                               .channel_stride = visum_element_size(dst.type)};
    const bool by_rows = visum_is_interleaved(&dst);
    for (int64_t n = 0; n < dst.batch; n++) {
        for (int64_t y = 0; y < dst.height; y++) {
            uint8_t *row = visum_element_at(&dst, n, y, 0, 0);
            if (by_rows && row == dst.data)
                fill_row(row, visum_row_bytes(&dst), fill->pixel, visum_pixel_bytes(&dst));
            else if (by_rows)
                memcpy(row, dst.data, (size_t)visum_row_bytes(&dst));
            for (int64_t c = 0; !by_rows && c < dst.channels; c++)
                move_channel(&pixel, &dst, n, y, c);
        }
    }
}

void visum_fill_pixels(visum_call *call, const visum_image *dst, const uint8_t *pixel)
{
    const int64_t pixel_bytes = visum_pixel_bytes(dst);
    visum_image joined = *dst, twin = *dst;
    if (visum_is_interleaved(dst))
        visum_join_views(&joined, &twin);
    if (!call->gpu) {
        const host_fill fill = {joined, visum_cut_image(&joined, MOVE_JOB_BYTES), pixel};
        visum_parallel(call, fill.cut.count, fill_piece, &fill);
    } else if (visum_is_interleaved(dst)) {
        fill_rows_args args = {.dst = chunk_rows(&joined), .pixel_bytes = (uint32_t)pixel_bytes};
        fill_row((uint8_t *)args.pattern, pixel_bytes + 20, pixel, pixel_bytes);
        visum_launch(call, &visum_module_move, "fill_rows", grid_for(args.dst.chunks), &args);
    } else {
        fill_elements_args args = {.move = plan_elements(dst, dst)};
        memcpy(args.pixel, pixel, (size_t)pixel_bytes);
        visum_launch(call, &visum_module_move, "fill_elements", grid_for(args.move.count), &args);
    }
}

void visum_write_table(visum_call *call, void *scratch, const void *from, int64_t size)
{
    if (!call->gpu && visum_call_live(call))
        memcpy(scratch, from, (size_t)size);
    write_table_args args = {0};
    for (int64_t at = 0; call->gpu && visum_call_live(call) && at < size; at += sizeof args.words) {
        const int64_t bytes = visum_min(size - at, sizeof args.words);
        args.to = (uint32_t *)((uint8_t *)scratch + at);
        args.count = (int32_t)visum_div_up(bytes, 4);
        memcpy(args.words, (const uint8_t *)from + at, (size_t)bytes);
        visum_launch(call, &visum_module_move, "write_table",
                     (visum_grid){visum_div_up(args.count, MOVE_THREADS), MOVE_THREADS, 0}, &args);
    }
}

void visum_by_channels(visum_call *call, int64_t most,
                       void (*driver)(visum_call *call, int64_t first_channel))
{
    const visum_image src = call->in[0], dst = call->out[0];
    if (src.channels <= most) {
        driver(call, 0);
        return;
    }
    const size_t mark = visum_scratch_mark(call);
    for (int64_t first = 0; first < src.channels;
         first = visum_next_part(call, first, most, src.channels)) {
        const int64_t count = visum_min(most, src.channels - first);
        const visum_image from = visum_channels_of(&src, first, count);
        const visum_image to = visum_channels_of(&dst, first, count);
        call->in[0] = visum_scratch_image(call, src.type, src.width, src.height, count, src.batch);
        call->out[0] = visum_scratch_image(call, dst.type, dst.width, dst.height, count, dst.batch);
        visum_move(call, &from, &call->in[0]);
        driver(call, first);
        visum_move(call, &call->out[0], &to);
        visum_scratch_rewind(call, mark);
    }
    call->in[0] = src;
    call->out[0] = dst;
}
