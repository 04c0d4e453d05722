/* Reads a Y4M video, and writes it again. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <visum/video.h>

#include "fuzz/fuzz.h"

static void copy_frames(visum_video_reader *reader)
{
    visum_video_format format = {sizeof format};
    visum_video_writer *writer = NULL;
    visum_frame frame;
    must(visum_video_describe(reader, &format));
    must(visum_frame_alloc(&frame, NULL, &format));
    must(visum_video_create(&writer, "/dev/null", &format, reader, NULL));
    int32_t has_frame = 0;
    while (accepted(visum_video_read(reader, &frame, &has_frame)) && has_frame)
        must(visum_video_write(writer, &frame));
    accepted(visum_video_finish(writer));
    visum_video_destroy(writer);
    visum_image_free(&frame.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char magic[] = "YUV4MPEG2 "; /* anything else would go to FFmpeg */
    if (size < strlen(magic) || memcmp(data, magic, strlen(magic)) != 0)
        return 0;
    const int file = memfd_create("video", 0);
    require(pwrite(file, data, size, 0) == (ssize_t)size, "the input is stored");
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    visum_read_options options = visum_read_defaults();
    options.max_pixels = 4096;
    visum_video_reader *reader = NULL;
    if (accepted(visum_video_open(&reader, NULL, path, &options)))
        copy_frames(reader);
    visum_video_close(reader);
    close(file);
    return 0;
}
