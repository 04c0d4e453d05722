#include "module.h"

video_error_setter *set_error;

visum_status explain(int code, visum_status status, const char *text)
{
    char cause[AV_ERROR_MAX_STRING_SIZE];
    av_strerror(code, cause, sizeof cause);
    set_error(status, "%s: %s", text, cause);
    return code == AVERROR(ENOMEM) ? VISUM_ERROR_OUT_OF_MEMORY : status;
}

VISUM_API video_module_entry visum_ffmpeg_backend;

const video_backend *visum_ffmpeg_backend(video_error_setter *setter)
{
    static const video_backend backend = {open_file,   read_frame,  close_file,  create_file,
                                          write_frame, finish_file, destroy_file};
    set_error = setter;
    av_log_set_level(AV_LOG_QUIET);
    return &backend;
}
