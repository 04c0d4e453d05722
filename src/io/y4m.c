/* YUV4MPEG2: a line that describes the frames, and then each as a line and its planes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "video.h"

enum { LONGEST_LINE = 4096, USUAL_RATE = 25 };

static const char marker[] = "FRAME\n";
static const char *const layout_names[] = {"mono", "420", "422", "444"};
static const char *const site_names[] = {"jpeg", "mpeg2", "jpeg", "paldv"};
static const char field_letters[] = "ptb";

typedef struct y4m_file {
    int descriptor;
    const uint8_t *head; /* what is left of the bytes that were read before it was opened */
    size_t head_size;
    int64_t count;
    bool has_ended;
} y4m_file;

/* `got` is less than `size` only at the end. */
static visum_status read_bytes(y4m_file *file, void *data, size_t size, size_t *got)
{
    const size_t early = file->head_size < size ? file->head_size : size;
    memcpy(data, file->head, early);
    file->head += early;
    file->head_size -= early;
    io_bytes bytes = {data, early, size};
    const visum_status status = visum_io_read_up_to(&bytes, file->descriptor, size);
    *got = bytes.size;
    return status;
}

/* It reads no further than the line's end, which it knows is not within `least` bytes. At the end
 * of the file, the line is empty. */
static visum_status read_line(y4m_file *file, char line[LONGEST_LINE], size_t least)
{
    size_t length = 0;
    for (size_t step = least, got; !length || line[length - 1] != '\n'; step = 1, length += got) {
        if (length + step >= LONGEST_LINE)
            return visum_set_error(VISUM_ERROR_FORMAT,
                                   "the Y4M file is damaged: a line has no end, after %" PRId64
                                   " frames",
                                   file->count);
        const visum_status status = read_bytes(file, line + length, step, &got);
        if (status < 0)
            return status;
        if (got < step && length + got)
            return visum_set_error(VISUM_ERROR_FORMAT,
                                   "the Y4M file is truncated after %" PRId64 " frames",
                                   file->count);
        file->has_ended = !got;
        if (!got)
            break;
    }
    line[length] = '\0';
    return VISUM_OK;
}

/* One that `ending` follows. */
static bool parse_number(const char **text, char ending, int32_t *value)
{
    char *end;
    const long long number = strtoll(*text, &end, 10);
    const bool is_good = end > *text && *end == ending && number >= 0 && number <= INT32_MAX;
    *text = end + (ending && is_good);
    *value = (int32_t)number;
    return is_good;
}

static bool parse_ratio(const char *text, visum_ratio *ratio)
{
    if (!parse_number(&text, ':', &ratio->numerator) ||
        !parse_number(&text, '\0', &ratio->denominator))
        return false;
    if (!ratio->numerator || !ratio->denominator)
        *ratio = (visum_ratio){0, 0};
    return true;
}

/* Such as 420jpeg, 444p10 or mono16. */
static bool parse_planes(const char *text, visum_video_format *format)
{
    for (int i = 0; i <= VISUM_VIDEO_YUV444; i++) {
        if (strncmp(text, layout_names[i], strlen(layout_names[i])) != 0)
            continue;
        format->layout = i;
        text += strlen(layout_names[i]);
        for (int site = 1; i == VISUM_VIDEO_YUV420 && site <= 3; site++)
            if (strcmp(text, site_names[site]) == 0)
                format->chroma_site = site;
        if (!*text || format->chroma_site)
            return true;
        text += *text == 'p';
        return parse_number(&text, '\0', &format->bits);
    }
    return false;
}

static bool parse_tag(const char *tag, visum_video_format *format)
{
    const char *value = tag + 1;
    switch (*tag) {
    case 'W': return parse_number(&value, '\0', &format->width);
    case 'H': return parse_number(&value, '\0', &format->height);
    case 'F': return parse_ratio(value, &format->rate);
    case 'A': return parse_ratio(value, &format->pixel_aspect);
    case 'C': return parse_planes(value, format);
    case 'I':
        format->fields = *value == 't'   ? VISUM_VIDEO_TOP_FIRST
                         : *value == 'b' ? VISUM_VIDEO_BOTTOM_FIRST
                                         : VISUM_VIDEO_PROGRESSIVE;
        return true;
    default:
        if (strncmp(tag, "XCOLORRANGE=", 12) == 0)
            format->full_range = strcmp(tag + 12, "FULL") == 0;
        return true;
    }
}

static visum_status parse_header(char *line, visum_video_format *format)
{
    format->layout = VISUM_VIDEO_YUV420;
    format->bits = 8;
    format->full_range = -1;
    char *rest = NULL;
    for (const char *tag = strtok_r(line, " \n", &rest); tag; tag = strtok_r(NULL, " \n", &rest))
        if (!parse_tag(tag, format))
            return visum_set_error(VISUM_ERROR_FORMAT,
                                   "Y4M with '%.40s' in its header is not supported", tag);
    if (!format->width || !format->height)
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the Y4M file is damaged: its header has no size");
    if (format->full_range < 0)
        format->full_range = format->layout == VISUM_VIDEO_GRAY;
    if (!format->rate.numerator)
        format->rate = (visum_ratio){USUAL_RATE, 1};
    format->tick = (visum_ratio){format->rate.denominator, format->rate.numerator};
    return visum_io_check_video_format(format);
}

static visum_status open_y4m(void **state, const video_source *source, visum_video_format *format)
{
    y4m_file *file = *state = malloc(sizeof *file);
    if (!file)
        return visum_io_no_memory("a reader");
    *file = (y4m_file){source->descriptor, source->head, source->head_size};
    char line[LONGEST_LINE];
    visum_status status = read_line(file, line, 1);
    if (status >= 0)
        status = parse_header(line, format);
    if (status < 0 || source->size < 0)
        return status;
    format->frames = source->size / (int64_t)(visum_io_frame_size(format) + strlen(marker));
    return format->frames
               ? VISUM_OK
               : visum_set_error(VISUM_ERROR_FORMAT,
                                 "the Y4M file is truncated: it is shorter than a frame of %dx%d",
                                 format->width, format->height);
}

static visum_status read_y4m(void *state, visum_frame *frame, int32_t *has_frame)
{
    y4m_file *file = state;
    char line[LONGEST_LINE] = "";
    size_t got = 0;
    visum_status status = read_line(file, line, strlen(marker));
    if (status < 0)
        return status;
    if (strncmp(line, marker, strlen(marker) - 1) != 0)
        return file->has_ended ? VISUM_OK
                               : visum_set_error(VISUM_ERROR_FORMAT,
                                                 "the Y4M file is damaged after %" PRId64 " frames",
                                                 file->count);
    status = read_bytes(file, frame->data.data, (size_t)frame->data.width, &got);
    if (status < 0)
        return status;
    if (got < (size_t)frame->data.width)
        return visum_set_error(VISUM_ERROR_FORMAT,
                               "the Y4M file is truncated after %" PRId64 " frames", file->count);
    frame->time = file->count++;
    frame->duration = *has_frame = 1;
    return VISUM_OK;
}

static visum_status create_y4m(void **state, const video_target *target,
                               const visum_video_format *format)
{
    if (format->layout == VISUM_VIDEO_RGB)
        return visum_set_error(VISUM_ERROR_FORMAT, "Y4M cannot hold frames in RGB; mkv can");
    y4m_file *file = *state = calloc(1, sizeof *file);
    if (!file)
        return visum_io_no_memory("a writer");
    file->descriptor = target->descriptor;
    char depth[16] = "", line[256];
    if (format->bits > 8)
        (void)snprintf(depth, sizeof depth, "%s%d", format->layout == VISUM_VIDEO_GRAY ? "" : "p",
                       format->bits);
    else if (format->layout == VISUM_VIDEO_YUV420)
        (void)snprintf(depth, sizeof depth, "%s",
                       site_names[(uint32_t)format->chroma_site <= 3 ? format->chroma_site : 0]);
    const int length =
        snprintf(line, sizeof line, "YUV4MPEG2 W%d H%d F%d:%d I%c A%d:%d C%s%s XCOLORRANGE=%s\n",
                 format->width, format->height, format->rate.numerator, format->rate.denominator,
                 field_letters[format->fields], format->pixel_aspect.numerator,
                 format->pixel_aspect.numerator ? format->pixel_aspect.denominator : 0,
                 layout_names[format->layout], depth, format->full_range ? "FULL" : "LIMITED");
    return visum_io_write_all(file->descriptor, line, (size_t)length);
}

static visum_status write_y4m(void *state, const visum_frame *frame)
{
    const y4m_file *file = state;
    const visum_status status = visum_io_write_all(file->descriptor, marker, strlen(marker));
    return status < 0
               ? status
               : visum_io_write_all(file->descriptor, frame->data.data, (size_t)frame->data.width);
}

static visum_status finish_y4m(void *state)
{
    (void)state;
    return VISUM_OK;
}

const video_backend visum_io_y4m = {open_y4m,  read_y4m,   free, create_y4m,
                                    write_y4m, finish_y4m, free};
