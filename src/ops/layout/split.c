/* Splitting and merging, which take lists of any length. */
#include <stdio.h>

#include "core/move.h"
#include "ops/layout/layout.h"

/* The whole image and its parts, as the checks see either operation. */
typedef struct channel_parts {
    const visum_image *whole, *parts;
    int64_t count;
    const char *whole_name, *parts_name;
    bool parts_are_written;
} channel_parts;

typedef struct part_name {
    char text[32];
} part_name;

static part_name name_part(const channel_parts *all, int64_t index)
{
    part_name name;
    snprintf(name.text, sizeof name.text, "%s[%" PRId64 "]", all->parts_name, index);
    return name;
}

static visum_status check_image(const visum_stream *stream, const visum_image *image,
                                const char *name, bool is_written)
{
    VISUM_TRY(visum_check_view(image, name));
    VISUM_TRY(visum_check_place(stream, image, name));
    return is_written ? visum_check_writable(image, name) : VISUM_OK;
}

static bool share_memory(const visum_image *a, const visum_image *b)
{
    return a->data && b->data && visum_views_overlap(a, b);
}

static visum_status refuse_overlap(const char *name, const char *other)
{
    return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s overlaps %s; they must share no memory", name,
                      other);
}

visum_status visum_check_alike(const visum_image *image, const char *name, const visum_image *other,
                               const char *other_name)
{
    if (image->type != other->type)
        return VISUM_FAIL(VISUM_ERROR_TYPE, "%s has type %s, but %s has %s; they must match", name,
                          visum_type_name(image->type), other_name, visum_type_name(other->type));
    if (image->width != other->width || image->height != other->height ||
        image->batch != other->batch)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "%s is %" PRId64 "x%" PRId64 " in a batch of %" PRId64
                          ", but %s is %" PRId64 "x%" PRId64 " in a batch of %" PRId64
                          "; their sizes must match",
                          name, image->width, image->height, image->batch, other_name, other->width,
                          other->height, other->batch);
    return VISUM_OK;
}

static visum_status check_part(const visum_stream *stream, const channel_parts *all, int64_t index)
{
    const visum_image *part = &all->parts[index], *whole = all->whole;
    const part_name name = name_part(all, index);
    VISUM_TRY(check_image(stream, part, name.text, all->parts_are_written));
    VISUM_TRY(visum_check_alike(part, name.text, whole, all->whole_name));
    if (share_memory(part, whole))
        return refuse_overlap(name.text, all->whole_name);
    for (int64_t other = 0; all->parts_are_written && other < index; other++)
        if (share_memory(part, &all->parts[other]))
            return refuse_overlap(name.text, name_part(all, other).text);
    return VISUM_OK;
}

static visum_status check(const visum_stream *stream, const channel_parts *all)
{
    VISUM_TRY(check_image(stream, all->whole, all->whole_name, !all->parts_are_written));
    if (!all->parts)
        return VISUM_FAIL(VISUM_ERROR_ARGUMENT, "%s is NULL", all->parts_name);
    int64_t channels = 0;
    for (int64_t i = 0; i < all->count; i++) {
        VISUM_TRY(check_part(stream, all, i));
        channels = visum_min(channels + all->parts[i].channels, 2 * VISUM_MAX_EXTENT);
    }
    if (channels != all->whole->channels)
        return VISUM_FAIL(VISUM_ERROR_SHAPE,
                          "%s has %" PRId64 " channel%s, but %s has %" PRId64 " in %" PRId64
                          " image%s; they must have as many",
                          all->whole_name, all->whole->channels,
                          all->whole->channels == 1 ? "" : "s", all->parts_name, channels,
                          all->count, all->count == 1 ? "" : "s");
    return VISUM_OK;
}

void visum_move_channels(visum_call *call, const visum_image *srcs, int64_t src_count,
                         const visum_image *dsts, int64_t dst_count)
{
    const repack_request request = {srcs, dsts, src_count, dst_count, .step = 1};
    const int64_t count = visum_max(src_count, dst_count);
    if (count > 1 && visum_repack(call, call->gpu, &request))
        return;
    const bool merges = src_count > 1;
    for (int64_t i = 0, first = 0; i < count; i++) {
        const visum_image *part = merges ? &srcs[i] : &dsts[i];
        const visum_image share = visum_channels_of(merges ? dsts : srcs, first, part->channels);
        visum_move(call, merges ? part : &share, merges ? &share : part);
        first += part->channels;
    }
}

visum_status visum_split(visum_stream *stream, const visum_image *src, const visum_image *dsts,
                         int64_t count)
{
    const channel_parts all = {src, dsts, count, "src", "dsts", true};
    visum_call call;
    visum_call_begin(&call, stream, "split");
    if (call.status >= 0 && visum_note(&call, check(stream, &all)))
        visum_move_channels(&call, src, 1, dsts, count);
    return visum_call_end(&call);
}

visum_status visum_merge(visum_stream *stream, const visum_image *srcs, int64_t count,
                         const visum_image *dst)
{
    const channel_parts all = {dst, srcs, count, "dst", "srcs", false};
    visum_call call;
    visum_call_begin(&call, stream, "merge");
    if (call.status >= 0 && visum_note(&call, check(stream, &all)))
        visum_move_channels(&call, srcs, count, dst, 1);
    return visum_call_end(&call);
}
