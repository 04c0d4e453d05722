/* Video files, in libvisum-io. Y4M is built in. The rest needs a module, libvisum-ffmpeg, which is
 * loaded on first use and silences FFmpeg's log. Messages name the file.
 *
 * A reader and a writer each serve one thread at a time, but need not serve the same one. */
#ifndef VISUM_VIDEO_H
#define VISUM_VIDEO_H

#include <visum/io.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VISUM_MAX_VIDEO_SIDE = 32768 };

/* The planes of a frame. Where chroma has half of a side, that is rounded up. */
typedef int32_t visum_video_layout;
enum {
    VISUM_VIDEO_GRAY = 0,
    VISUM_VIDEO_YUV420 = 1,
    VISUM_VIDEO_YUV422 = 2,
    VISUM_VIDEO_YUV444 = 3,
    VISUM_VIDEO_RGB = 4
};

typedef int32_t visum_video_fields;
enum { VISUM_VIDEO_PROGRESSIVE = 0, VISUM_VIDEO_TOP_FIRST = 1, VISUM_VIDEO_BOTTOM_FIRST = 2 };

/* As a matrix, primaries or a transfer. */
enum { VISUM_VIDEO_UNSPECIFIED = 2 };

typedef struct visum_ratio {
    int32_t numerator, denominator;
} visum_ratio;

typedef struct visum_video_format {
    uint32_t size;
    visum_video_layout layout;
    int32_t width, height; /* as stored */
    int32_t bits;          /* 8 in u8; or 9, 10, 12, 14 or 16, in the low bits of u16 */
    int32_t full_range;    /* 0: in 8 bits, Y is from 16 to 235 */
    /* The numbers of ITU-T H.273, in which 1 is BT.709. */
    int32_t matrix, primaries, transfer;
    int32_t chroma_site; /* 0 says nothing; then left, centre and top left */
    int32_t orientation; /* how a player turns a frame, from 1 to 8 as in EXIF */
    visum_video_fields fields;
    visum_ratio rate;         /* frames a second, on average */
    visum_ratio tick;         /* the seconds in a unit of frames' times */
    visum_ratio pixel_aspect; /* a numerator of 0 says nothing */
    int64_t frames;           /* about how many there are; 0 if that is not known */
} visum_video_format;

typedef struct visum_frame {
    visum_image data; /* all the samples as one row, so that one copy moves them */
    visum_image
        planes[4]; /* views of that: Y, U and V, or R, G and B, or gray; the rest are zeros */
    int64_t time, duration; /* in ticks */
    int64_t reserved[4];    /* zero */
} visum_frame;

/* From `allocator` (NULL: pageable memory). End it with visum_image_free(&frame->data). */
VISUM_API visum_status visum_frame_alloc(visum_frame *frame, const visum_allocator *allocator,
                                         const visum_video_format *format);

/* A view of a stored image as it is shown. It owns nothing. */
VISUM_API visum_image visum_image_upright(const visum_image *stored, int32_t orientation);

typedef struct visum_video_reader visum_video_reader;

/* Opens a video, which is known by its content. A file that is a picture is an error if `still` is
 * NULL; otherwise it is read as by visum_image_read(), and `*reader` becomes NULL. */
VISUM_API visum_status visum_video_open(visum_video_reader **reader, visum_image *still,
                                        const char *path, const visum_read_options *options);

/* Set `format->size` first. */
VISUM_API visum_status visum_video_describe(const visum_video_reader *reader,
                                            visum_video_format *format);

/* Fills a frame of that format in host memory; at the end, it sets `*has_frame` to 0 instead. Times
 * always rise. A video that is truncated or damaged gives VISUM_ERROR_FORMAT where it breaks. */
VISUM_API visum_status visum_video_read(visum_video_reader *reader, visum_frame *frame,
                                        int32_t *has_frame);

/* NULL is ignored. */
VISUM_API void visum_video_close(visum_video_reader *reader);

typedef struct visum_video_writer visum_video_writer;

/* Nonzero if the options' format, or else the path's extension, is one for video: y4m, mp4, m4v,
 * mov, mkv, webm, avi or ts. */
VISUM_API int32_t visum_video_is_named(const char *path, const visum_write_options *options);

/* `source` is NULL, or a reader that has given no frame yet and outlives the writer: its sound,
 * subtitles, chapters and tags then carry over, into any format but Y4M. Where the format cannot
 * hold those or the depth, it refuses unless the options allow loss. A pipe with no name for a
 * format gets Y4M. */
VISUM_API visum_status visum_video_create(visum_video_writer **writer, const char *path,
                                          const visum_video_format *format,
                                          visum_video_reader *source,
                                          const visum_write_options *options);

/* The frame is in host memory, and later than the one before. */
VISUM_API visum_status visum_video_write(visum_video_writer *writer, const visum_frame *frame);

/* Until this succeeds, the path keeps what it held, as with visum_image_write(). */
VISUM_API visum_status visum_video_finish(visum_video_writer *writer);

/* Removes what was written, unless it was finished. NULL is ignored. */
VISUM_API void visum_video_destroy(visum_video_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
